import numpy as np
import pytest

from qtrigger.core.errors import InputError, InternalError
from qtrigger.core.fixed_point import FixedFormat
from qtrigger.toolchain.adders import adder_graph, signed_digits
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.linear import affine, narrow
from qtrigger.toolchain.program import Draft, Program
from qtrigger.toolchain.program.operations import Affine, Lookup, Multiply
from support import random_codes, random_program

FIRST = np.zeros(1, np.int64)


def test_more_than_63_bits_is_refused():
    draft = Draft([0], [(1 << 16) - 1])
    square = draft.add(Multiply("square", (0, 0), FIRST, FIRST))
    with pytest.raises(InputError, match="in layer fourth: it needs 64 bits and the limit is 63"):
        draft.add(Multiply("fourth", (square.index, square.index), FIRST, FIRST))


def test_a_table_must_cover_its_source():
    with pytest.raises(InternalError, match="its tables do not cover its source"):
        Draft([0], [4]).add(Lookup("table", (0,), FIRST, FIRST, np.zeros((1, 4), np.int64), 0, 0))


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [("up", [-4, -1, 0, 0, 1, 2, 3]), ("even", [-4, -2, 0, 0, 0, 2, 3]), ("down", [-4, -2, -1, 0, 0, 1, 3])],
)
def test_narrowing_rounds_as_asked_and_then_saturates(rounding, expected):
    draft = Draft([-99], [99])
    narrow(draft, "score", affine(draft, "score", [draft.input], np.array([[0.25]])), FixedFormat(3, 0), rounding)
    assert Emulator(draft.finish()).scores(np.array([[-99], [-6], [-2], [1], [2], [6], [99]])).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_program_reads_back_with_its_hash_and_no_score_reaches_never(seed):
    program = random_program(seed, wide=True)
    again, codes = Program.from_json(program.to_json()), random_codes(program, 50)
    assert again.hash == program.hash != random_program(seed + 1, wide=True).hash
    assert np.array_equal(Emulator(again).scores(codes), Emulator(program).scores(codes))
    assert program.bounds[-1].high[0] < program.never


def test_signed_digits_are_few_and_exact():
    assert all(sum(signed_digits(value)) == value for value in range(-300, 300))
    assert [signed_digits(value) for value in (0, 7, -96)] == [[], [-1, 8], [32, -128]]


def test_an_adder_graph_shares_sums():
    weights = np.random.default_rng(0).integers(-7, 8, (12, 12))
    graph = adder_graph(Affine.of("dense", (0,), weights, np.zeros(12, int), 0).terms, [100] * 12, [0.0] * 12)
    unshared = sum(len(signed_digits(int(weight))) for weight in weights.flat) - 12
    assert sum(len(terms) - 1 for terms in graph.shared + graph.outputs) < 0.8 * unshared
