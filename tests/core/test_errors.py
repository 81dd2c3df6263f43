import pytest
from pydantic import TypeAdapter

from qtrigger.core.errors import InputError, InternalError, load_file, reading


def test_a_stored_file_is_named_with_its_bad_field(tmp_path):
    (tmp_path / "a.json").write_text('{"ports": [1, null]}')
    with pytest.raises(InputError, match=r"a\.json: cannot be read; ports\.1: Input should be a valid integer\.$"):
        load_file(tmp_path / "a.json", TypeAdapter(dict[str, list[int]]).validate_json)


@pytest.mark.parametrize("kind", [InputError, InternalError])
def test_a_stored_file_that_breaks_one_of_our_rules_is_named(kind, tmp_path):
    def parse(text):
        raise kind("too new.")

    (tmp_path / "a").touch()
    with pytest.raises(InputError, match=r"/a: cannot be read; too new\.$"):
        load_file(tmp_path / "a", parse)


def test_a_readers_own_message_is_kept():
    with pytest.raises(InputError, match=r"^too new\.$"), reading("a", "HDF5"):
        raise InputError("too new.")
