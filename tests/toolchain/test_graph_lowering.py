"""Staircases and tables, on every code of their range, against NumPy."""

import numpy as np
import pytest

from qtrigger.models.networks.graph import FUNCTIONS
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.graph_functions import lower_function
from qtrigger.toolchain.lowering.graph_staircase import lower_staircase
from qtrigger.toolchain.lowering.linear import affine, gather
from qtrigger.toolchain.program import Draft


def on_every_code(draft, form):
    tensor = form.written(draft, "result")
    gather(draft, "result", [tensor], np.arange(tensor.size))
    bounds, program = draft.input.bounds, draft.finish()
    codes = np.tile(np.arange(bounds.low[0], bounds.high[0] + 1, dtype=np.int32)[:, None], bounds.size)
    return codes, program.score_values(Emulator(program).run(codes)), program


@pytest.mark.parametrize("reach", [900, 40_000])
@pytest.mark.parametrize("curve", [np.asarray, np.tanh, np.sign, np.cbrt])
def test_a_staircase_hits_every_edge(curve, reach):
    random = np.random.default_rng(reach)
    gains = np.append(random.normal(0, 3 / reach, 12), [0, 1e-9, -50, 1 / 768]).astype(np.float32)[:, None]
    offsets = np.append(random.normal(0, 1, 15), 0).astype(np.float32)[:, None]

    def level(codes):
        return np.rint(curve(codes.astype(np.float32) * gains + offsets) * 64).clip(-100, 127).astype(int) + 100

    levels = np.cumsum(random.integers(1, 9, 228)) / 8 if curve is np.cbrt else np.arange(228) / 4 - 3
    draft = Draft(np.full(16, -reach), np.full(16, reach))
    codes, found, _ = on_every_code(draft, lower_staircase(draft, "stairs", draft.input, level, levels))
    np.testing.assert_array_equal(found, levels[level(codes.T)].T)


@pytest.mark.parametrize("fraction", [5, 14])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_within_a_few_last_bits_over_its_whole_range(name, fraction):
    draft = Draft([-40 << 11], [40 << 11])
    source = affine(draft, "values", [draft.input], np.full((1, 1), 2.0**-11))
    codes, found, program = on_every_code(draft, lower_function(draft, name, source, name, fraction))
    # The logarithm's table is addressed by at most 11 leading bits.
    bits = min(fraction, 12) if name == "log1p" else fraction
    assert np.abs(found - FUNCTIONS[name](codes * 2.0**-11)).max() <= 3 * 2.0**-bits
    assert all(step.tables.size < 15_000 for step in program.operations if step.kind == "lookup")
