"""From collider events to bit-exact, calibrated Level-1 trigger firmware. docs/python.md describes these names.

Each is imported on first use, since some take seconds to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qtrigger.compiling import compile as compile
    from qtrigger.cuts import calibrate as calibrate
    from qtrigger.cuts import calibrate_scores as calibrate_scores
    from qtrigger.data import convert as convert
    from qtrigger.data import inspect as inspect
    from qtrigger.events.download import fetch as fetch
    from qtrigger.events.errors import InputError as InputError
    from qtrigger.events.synthetic import simulate as simulate
    from qtrigger.exporting import export as export
    from qtrigger.latents import encode_jets as encode_jets
    from qtrigger.menus.rates import menu_rates as menu_rates
    from qtrigger.menus.tune import tune_menu as tune_menu
    from qtrigger.pipeline import build as build
    from qtrigger.qpu.collecting import qpu_collect as qpu_collect
    from qtrigger.qpu.submitting import qpu_submit as qpu_submit
    from qtrigger.recipe_files import load_recipe as load_recipe
    from qtrigger.recipe_files import write_recipe as write_recipe
    from qtrigger.recorded import compare_recorded as compare_recorded
    from qtrigger.scoring import score as score
    from qtrigger.scoring import score_to_file as score_to_file
    from qtrigger.simulating import simulate_to_file as simulate_to_file
    from qtrigger.studies.circuit import study_circuit as study_circuit
    from qtrigger.studies.latent import study_latent as study_latent
    from qtrigger.studies.robustness import study_robustness as study_robustness
    from qtrigger.studies.surrogates import study_surrogates as study_surrogates
    from qtrigger.studies.training_size import study_training_size as study_training_size
    from qtrigger.synthesis import synthesise as synthesise
    from qtrigger.trigger import Trigger as Trigger
    from qtrigger.verification import verify as verify

_MODULES = {
    "InputError": "events.errors",
    "Trigger": "trigger",
    "build": "pipeline",
    "calibrate": "cuts",
    "calibrate_scores": "cuts",
    "compare_recorded": "recorded",
    "compile": "compiling",
    "convert": "data",
    "encode_jets": "latents",
    "export": "exporting",
    "fetch": "events.download",
    "inspect": "data",
    "load_recipe": "recipe_files",
    "menu_rates": "menus.rates",
    "qpu_collect": "qpu.collecting",
    "qpu_submit": "qpu.submitting",
    "score": "scoring",
    "score_to_file": "scoring",
    "simulate": "events.synthetic",
    "simulate_to_file": "simulating",
    "study_circuit": "studies.circuit",
    "study_latent": "studies.latent",
    "study_robustness": "studies.robustness",
    "study_surrogates": "studies.surrogates",
    "study_training_size": "studies.training_size",
    "synthesise": "synthesis",
    "tune_menu": "menus.tune",
    "verify": "verification",
    "write_recipe": "recipe_files",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'qtrigger' has no attribute {name!r}")
    return getattr(import_module(f"qtrigger.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
