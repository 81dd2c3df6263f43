import pytest

import qtrigger
from qtrigger.core.yaml_files import read_yaml


def nested(first, later, levels):
    return "\n".join([f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {later(f'*a{n}')}" for n in range(levels))])


BOMBS = {
    "lists": nested("[1]", lambda last: f"[{', '.join([last] * 9)}]", 12) + "\ninput_rate: *a12",
    "mappings": nested("{}", lambda last: f"{{x: {last}, y: {last}, z: {last}}}", 30),
    "merges": nested("{x: 1}", lambda last: f"{{<<: [{', '.join([last] * 9)}]}}", 12),
    "long text": nested("x" * 20_000, lambda last: f"[{', '.join([last] * 99)}]", 1),
    "deep": nested("[]", lambda last: f"[{last}]", 1000),
    "circle": "input_rate: &a [*a]",
}
READERS = [qtrigger.load_recipe, qtrigger.menu_rates, lambda path: qtrigger.load_recipe("anomaly", inputs=path)]


@pytest.mark.parametrize("kind", BOMBS)
def test_aliases_that_stand_for_too_much_are_refused_in_recipes_menus_and_layouts(tmp_path, kind):
    (tmp_path / "a.yaml").write_text(BOMBS[kind])
    for read in READERS:
        with pytest.raises(qtrigger.InputError, match=r"a\.yaml, line \d+: .* aliases written out, it has over"):
            read(tmp_path / "a.yaml")


def test_ordinary_aliases_and_merges_are_read(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {x: [1, 2]}\nb: *a\nc: {<<: *a, y: 3}")
    found = read_yaml(tmp_path / "a.yaml", "menu")
    assert (found["b"]["x"], found["c"]["x"], found["c"]["y"]) == ([1, 2], [1, 2], 3)
