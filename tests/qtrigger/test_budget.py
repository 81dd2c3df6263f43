import numpy as np
import pytest

import qtrigger
from qtrigger.events.codes import fitted_format
from qtrigger.pipeline.budget import meet_budgets
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.recipe import Recipe

VALUES = np.random.default_rng(0).normal(size=(5000, 2)) @ np.random.default_rng(1).normal(size=(2, 6))


def recipe(model, **budget):
    return Recipe.model_validate(
        {
            "inputs": {"format": "features"},
            "encoding": {"kind": "standard", "bits": 8},
            "models": {"mine": model},
            "budget": budget,
        }
    )


def trainer(settings):
    inputs = fitted_format(VALUES.min(axis=0), VALUES.max(axis=0), 12)
    return Trainer(settings, inputs, inputs.digitise(VALUES)[0])


def test_a_missed_budget_fails_and_names_the_limit():
    with pytest.raises(
        qtrigger.InputError, match=r"not met: mine takes [\d.]+ where latency_ns is 5.\n.*budget.search"
    ):
        meet_budgets(trainer(recipe({"kind": "quantum-autoencoder", "budget": {"latency_ns": 5}}, latency_ns=500)))


def test_a_search_that_cannot_succeed_says_how_near_it_came():
    with pytest.raises(
        qtrigger.InputError, match=r"cannot be met. In the nearest of \d+ designs, mine takes [\d,]+ where luts is 10"
    ):
        meet_budgets(trainer(recipe({"kind": "quantum-autoencoder"}, luts=10, search=True)))


def test_a_search_meets_the_budget_and_its_recipe_builds_the_same_program(tmp_path):
    np.save(tmp_path / "events.npy", VALUES)
    model = {"kind": "autoencoder", "hidden": [8], "precision": {"weight_bits": 8}, "training": {"steps": 400}}
    report = qtrigger.build(
        recipe(model, luts=1800, search=True), tmp_path / "out", background=tmp_path / "events.npy", efficiency=1e-2
    )
    first, *_, last = (design["models"]["mine"] for design in report["search"])
    assert first["lut"] > 1800 >= last["lut"] == report["models"]["mine"]["hardware"]["estimate"]["lut"]
    assert first["loss"] == 0 < last["loss"]
    assert "The search for a design within budget" in (tmp_path / "out" / "report.html").read_text()
    again = qtrigger.build(tmp_path / "out" / "built-recipe.yaml", tmp_path / "again")
    assert (again["search"], again["models"]["mine"]["program_hash"]) == ([], report["models"]["mine"]["program_hash"])
