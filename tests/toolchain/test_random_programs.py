"""200 random Programs give the same bits in every back end. Compilers start slowly, so a design holds many of them."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from qtrigger.toolchain.back_ends import BACK_ENDS
from qtrigger.toolchain.onnx.model import onnx_model
from qtrigger.toolchain.program import Draft
from qtrigger.toolchain.program.operations import Affine
from qtrigger.toolchain.target import Target
from qtrigger.toolchain.vectors import make_vectors
from support import interpret, needs, new_firmware, random_codes, random_program

PROGRAMS, DESIGNS = 200, 2


def selection(sources, matrix):
    return Affine.of("wires", sources, matrix, np.zeros(matrix.shape[1], np.int64), 0)


def side_by_side(programs):
    """One Program with the inputs of them all, and an output for each, which mixes all that it computes."""
    draft = Draft(*(np.concatenate([getattr(each.bounds[0], end) for each in programs]) for end in ("low", "high")))
    identity, first, mixed = np.eye(draft.input.size, dtype=np.int64), 0, []
    for program in programs:
        size = program.bounds[0].size
        tensors = [draft.add(selection((0,), identity[:, first : first + size]))]
        for step in program.operations[1:]:
            tensors.append(draft.add(replace(step, sources=tuple(tensors[at].index for at in step.sources))))
        first += size
        mixed.append([tensor for tensor in tensors[1:] if tensor.bounds.format.width < 56])
    owners = np.repeat(np.arange(len(programs)), [sum(tensor.size for tensor in each) for each in mixed])
    signs = np.random.default_rng(0).choice([-1, 1, 2], (len(owners), 1))
    sources = tuple(tensor.index for each in mixed for tensor in each)
    draft.add(selection(sources, signs * (owners[:, None] == np.arange(len(programs)))))
    return draft.finish(3, len(programs) // 2)


def short_program(seed):
    """The start of a random Program, whose kinds of operation come in a random order.

    g++ takes 0.05 s for each operation, so it has two, or goes on to a CORDIC if those are making its inputs.
    """
    whole = random_program(seed, steps=7, wide=seed % 3 == 0)
    last = next((at for at, step in enumerate(whole.operations[:6]) if step.kind == "cordic"), 2)
    return replace(whole, operations=whole.operations[: last + 1])


@pytest.mark.parametrize("design", range(DESIGNS))
def test_random_programs_agree_in_every_back_end(design, tmp_path):
    needs("verilator")
    needs("ghdl")
    seeds = np.arange(design, PROGRAMS, DESIGNS) + 1000
    program = side_by_side([short_program(int(seed)) for seed in seeds])
    assert len({step.kind for step in program.operations}) == 7
    vectors = make_vectors(program, random_codes(program, 200, design), np.random.default_rng(design))

    def wrong_seeds(rows):
        return seeds[(rows[:, : len(seeds)] != vectors.expected[: len(rows), : len(seeds)]).any(axis=0)].tolist()

    assert wrong_seeds(np.array([interpret(program, event)[-1] for event in vectors.codes[:10]])) == []
    graph = onnx_model(program, None, [0] * program.threshold_ports, "random").SerializeToString()
    (scores,) = onnxruntime.InferenceSession(graph).run(["score_code"], {"codes": vectors.codes.astype(np.int64)})
    assert wrong_seeds(scores) == [], "onnx"
    target = Target(hls_dense=["multipliers", "adder-graph"][design % 2])
    firmware = new_firmware(tmp_path, program, vectors, target, clock_ns=[5.0, 12.0][design % 2])
    for back_end in BACK_ENDS.values():
        back_end.write(firmware)
    for engine, back_end in BACK_ENDS.items():
        back_end.compile(firmware)
        with back_end(firmware) as bench:
            rows = bench.run(vectors.codes, vectors.thresholds)
        assert len(rows) == len(vectors.codes) and wrong_seeds(rows) == [], engine
        assert engine == "library" or np.array_equal(rows[:, : vectors.expected.shape[1]], vectors.expected), engine
