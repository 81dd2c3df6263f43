"""A new kind of model is one file."""

import json
import subprocess
import sys

import numpy as np

SUM_OF_SQUARES = """
from dataclasses import dataclass
from typing import Literal

from qtrigger.kinds.base import Head, ModelSettings
from qtrigger.toolchain.lowering.classical import lower_sum_of_squares


class Squares(ModelSettings):
    kind: Literal["squares"]

    def fit(self, name, examples, random):
        return [(SquaresHead(self.kind), [])]


@dataclass(frozen=True)
class SquaresHead(Head):
    kind: Literal["squares"]

    def __call__(self, features):
        return (features**2).sum(axis=1)

    def lower(self, given):
        lower_sum_of_squares(given.draft, given.features)
        return {}
"""
RECIPE = """
inputs: {format: features, width: 8, range: [-8, 8]}
encoding: {kind: raw}
models: {mine: {kind: squares}}
calibration: {efficiency: 0.01}
"""


def test_a_file_in_the_folder_of_kinds_is_built_stored_and_scored(tmp_path):
    (tmp_path / "squares.py").write_text(SUM_OF_SQUARES)
    (tmp_path / "recipe.yaml").write_text(RECIPE)
    events = np.random.default_rng(0).normal(size=(6000, 3)).round(0)
    np.save(tmp_path / "events.npy", events)

    def run(*arguments):
        start = "from qtrigger import cli, kinds; kinds.__path__.append('.'); cli.main()"
        return subprocess.check_output([sys.executable, "-c", start, *arguments], cwd=tmp_path)

    report = json.loads(run("build", "recipe.yaml", "--background", "events.npy", "--out", "out", "--json"))
    assert report["models"]["mine"]["verification"]["passed"]
    for engine in ("emulator", "float"):
        run("score", "out/mine", "events.npy", "--engine", engine, "--out", "scores.npy")
        assert np.array_equal(np.load(tmp_path / "scores.npy"), (events**2).sum(axis=1))
