from itertools import pairwise
from pathlib import Path

import pytest

import qtrigger
from qtrigger.recipes.files import recipe_text
from support import run

BASE = "encoding: {kind: surprise}\nmodels:\n  ae:\n    kind: autoencoder\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "    hiden: [4]\n", r"line 5: models.ae.hiden: is not a setting here \(is hidden meant\?\)"),
        (
            BASE + "    hidden:\n      - 4\n      - 0\n",
            "line 7: models.ae.hidden.1: should be greater than or equal to 1, not 0",
        ),
        (
            BASE + "    precision:\n      weight_bits: many\n",
            "line 6: models.ae.precision.weight_bits: should be a valid integer",
        ),
        (BASE + "    precision: {sparsity: [0.5]}\n", "line 3: models.ae: .* one for each of the 6 layers"),
        (
            BASE + "    precision: {output_reach: 10}\n",
            "line 5: models.ae.precision.output_reach: must be a power of two",
        ),
        (BASE + "calibration:\n  efficiency: 2\n", "line 6: calibration.efficiency: should be less than 1, not 2"),
        (BASE + "seed: yes\n", "line 5: seed: should be a valid integer"),
        (BASE + "firmware: {part: 'x; exec rm'}\n", "line 5: firmware.part: .*pattern"),
        (BASE + "inputs: {format: features}\n", "line 5: inputs: plain features have no pT"),
        (BASE + "  ../up: {kind: autoencoder}\n", "line 5: models.../up: a model's name is"),
        (
            BASE.replace("autoencoder", "forest"),
            "line 4: models.ae.kind: should be one of 'autoencoder', .* not 'forest'",
        ),
        (BASE.replace("kind: autoencoder", "hidden: [4]"), "line 3: models.ae.kind: is missing"),
        ("encoding: {kind: surprise}\n", "models: is missing"),
        (BASE + "seed: 1\nseed: 2\n", "line 6: is not valid YAML: found duplicate key"),
        (BASE + "seed: [1\n", "line 6: is not valid YAML"),
        (BASE + "seed: !!python/object/apply:os.getpid []\n", "line 5: seed: should be a valid integer"),
        ("", "a recipe is a mapping"),
    ],
)
def test_errors_name_the_file_the_line_and_the_key(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(qtrigger.InputError, match=f"mine.yaml.*{message}"):
        qtrigger.load_recipe(tmp_path / "mine.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_on_windows_with_capitals_scientific_numbers_and_relative_paths(encoding, tmp_path):
    text = (
        BASE.replace("autoencoder", "AutoEncoder")
        + "calibration: {efficiency: 1e-4}\ndata: {training_events: 1e5, background: zero bias.h5}\n"
    )
    (tmp_path / "mine.yaml").write_text(text, encoding=encoding, newline="\r\n")
    recipe = qtrigger.load_recipe(tmp_path / "mine.yaml")
    assert (recipe.calibration.efficiency, recipe.data.training_events) == (1e-4, 100_000)
    assert recipe.data.background == [tmp_path / "zero bias.h5"]


@pytest.mark.parametrize(
    "name",
    [
        "anomaly",
        "anomaly-paper",
        "susy",
        "latent",
        *(Path(__file__).parents[2] / "examples" / f"{name}.yaml" for name in ("dijets", "budget-search")),
    ],
)
def test_shipped_recipes_load_and_survive_being_spelled_out(name, tmp_path):
    recipe = qtrigger.load_recipe(name, seed=7)
    (tmp_path / "full.yaml").write_text(recipe_text(recipe))
    assert qtrigger.load_recipe(tmp_path / "full.yaml") == recipe


def test_the_paper_recipe_has_the_published_sizes():
    recipe = qtrigger.load_recipe("anomaly-paper")

    def parameters(sizes):
        return sum((before + 1) * after for before, after in pairwise(sizes))

    assert parameters([57, *recipe.embedding.hidden, recipe.embedding.outputs]) == 2520
    assert parameters([8, *recipe.models["ae"].hidden, 8]) == 312


def test_an_unknown_model_or_recipe_lists_the_known_ones():
    with pytest.raises(qtrigger.InputError, match="no model qae; it has ae, vae, qae-local, qae-nonlocal, qae-wide"):
        qtrigger.load_recipe("anomaly", models="qae")
    with pytest.raises(qtrigger.InputError, match="shipped ones are anomaly, anomaly-paper"):
        qtrigger.load_recipe("anomally")


def test_init_writes_the_shipped_recipe_and_never_over_an_edited_one(tmp_path):
    assert run("init", "anomaly", cwd=tmp_path).returncode == 0
    assert qtrigger.load_recipe(tmp_path / "anomaly.yaml") == qtrigger.load_recipe("anomaly")
    (tmp_path / "anomaly.yaml").write_text("seed: 5")
    assert run("init", "anomaly", cwd=tmp_path).returncode == 2
    assert (tmp_path / "anomaly.yaml").read_text() == "seed: 5"
