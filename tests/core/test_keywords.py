import inspect
import pickle

import numpy as np
import pytest

import qtrigger
from qtrigger.core.keywords import checking_keywords

FUNCTIONS = [name for name in dir(qtrigger) if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_public_function_names_a_misspelt_keyword_and_the_near_one(name):
    function = getattr(qtrigger, name)
    parameters = inspect.signature(function).parameters.values()
    assert pickle.loads(pickle.dumps(function)) is function
    if all(each.kind != each.VAR_KEYWORD for each in parameters):
        *_, last = (each.name for each in parameters)
        with pytest.raises(qtrigger.InputError, match=rf"^{last}x: is not a keyword .* Is {last} meant\?$"):
            function(**{f"{last}x": 1})


def test_keywords_that_are_passed_on_are_checked_too(tmp_path):
    scores, out = np.arange(1000.0), tmp_path / "out"
    (menu := tmp_path / "menu.yaml").write_text("seeds: {L1_A: {cut: met > 50}}")
    for function, arguments, wrong, meant in (
        (qtrigger.calibrate_scores, [scores], "efficency", "efficiency"),
        (qtrigger.calibrate_scores, [scores], "colum", "column"),
        (qtrigger.menu_rates, [menu], "signal", "signals"),
        (qtrigger.tune_menu, [menu], "buget", "budget"),
        (qtrigger.encode_jets, ["a.h5", out], "latentsize", "latent_size"),
        (qtrigger.compile, ["a.onnx", out], "clock_MHz", "clock_mhz"),
        (qtrigger.compile, ["a.onnx", out], "layers", "layer"),
        (qtrigger.compile, ["a.onnx", out], "eror", "error"),
    ):
        with pytest.raises(qtrigger.InputError, match=rf"^{wrong}: .* Is {meant} meant\?$"):
            function(*arguments, **{wrong: 1})
    assert not out.exists()


def test_a_fault_of_our_own_is_not_blamed_on_the_caller():
    with pytest.raises(TypeError, match="unexpected keyword argument 'size'"):
        checking_keywords(lambda size: (lambda: None)(size=size))(size=1)
