"""A deep circuit as a state vector in one loop. Each iteration puts a phase on each amplitude, then Hadamard gates.

A state holds all its real parts, and then all its imaginary parts. Angles are halved, and in units of pi.
"""

import numpy as np
from scipy import sparse

from qtrigger.core.fixed_point import FixedFormat, rounded, significant
from qtrigger.quantum.circuit import Angle, Circuit
from qtrigger.quantum.frames import Frames, Phase, as_frames
from qtrigger.quantum.observables import quadratic_form
from qtrigger.toolchain.lowering.linear import affine, constants, gather, multiply, selection, shorten, tabulate
from qtrigger.toolchain.lowering.trigonometry import TABLE_BITS, cosines_and_sines
from qtrigger.toolchain.program import Draft, Tensor
from qtrigger.toolchain.program.operations import Cordic, Quantise, cordic_gain

_GUARD_BITS = 2


def frames_of(circuit: Circuit, features: Tensor) -> Frames:
    return as_frames(circuit, _tabled(features))


def _tabled(features: Tensor) -> set[int]:
    """The features that get tables. With more codes, tables would cost more than the iterations that they save."""
    return set(np.flatnonzero(features.bounds.high - features.bounds.low < 1 << TABLE_BITS - 1).tolist())


def lower_state(draft: Draft, features: Tensor, frames: Frames, bits: int, cordic: bool = False) -> Tensor:
    """The last state, from features in radians. A phase from 0 to 2 pi has `bits` bits."""
    qubits, (*looped, last) = frames.circuit.qubits, frames.frames
    cordic |= bits > TABLE_BITS
    fraction, size = bits + qubits // 2 + 1, 1 << qubits
    masks = sorted({mask for frame in looped for mask in frame.phases}) or [0]
    state = _product_state(draft, _first_amplitudes(draft, features, frames.start_angles, bits, fraction), fraction)
    wanted = [frame.phases.get(mask, Phase()) for frame in looped for mask in masks] or [Phase()]
    angles = _half_angles(draft, features, wanted, bits - 1 + _GUARD_BITS)
    limit, kept = len(masks) * (angles.bounds.magnitudes.max() + 1), bits - 1 + (_GUARD_BITS if cordic else 0)
    phase_format = FixedFormat.holding(-limit >> angles.fraction - kept, limit >> angles.fraction - kept, kept)
    for number, frame in enumerate(looped):
        own = gather(draft, "state", [angles], number * len(masks) + np.arange(len(masks)), angles.fraction)
        state = _renumbered(draft, state, frame.origins, fraction)
        with draft.iteration("state"):
            phases = _truncated(draft, _signed_sums(draft, "phases", own, masks, qubits), phase_format)
            # Each Hadamard gate stretches the state by sqrt 2. A shift undoes pairs of them, and the phases an odd one.
            rotated = (_by_cordic if cordic else _by_table)(draft, state, phases, 0.5 ** (qubits % 2 / 2), bits)
            state = _truncated(draft, rotated, FixedFormat(fraction + 3, fraction))
            for qubit in range(qubits):
                hadamard = sparse.kron([[1, 1], [1, -1]], sparse.eye_array(size >> qubit + 1)) / (1 + qubit % 2)
                state = affine(draft, "state", [state], sparse.kron(sparse.eye_array(2 << qubit), hadamard))
            state = _truncated(draft, state, FixedFormat(fraction + 1, fraction))
    return _renumbered(draft, state, last.origins, fraction)


def lower_outputs(draft: Draft, state: Tensor, circuit: Circuit, bits: int) -> Tensor:
    """The circuit's outputs. Products with the same weights in all outputs are added up before they are weighted."""
    form, terms = quadratic_form(circuit), circuit.terms
    offsets = np.array([sum(term.weight for term in each if not term.factors) for each in circuit.outputs])
    multiples = form.multiples @ np.array([term.weight for _, term in terms])
    fraction = bits - int(np.ceil(np.log2(np.abs(multiples).max(initial=1e-9))))
    basis, imaginary = np.divmod(form.pairs[:, 1:], 2)
    parts, rows = np.unique(basis + imaginary * (state.size // 2), axis=0, return_inverse=True)
    weights = np.zeros((len(parts), len(offsets)))
    weights[rows, form.pairs[:, 0]] = rounded(multiples, fraction)
    used = weights.any(axis=1)
    if not used.any():
        return constants(draft, "score", offsets, 30)
    distinct, groups = np.unique(weights[used], axis=0, return_inverse=True)
    products = multiply(draft, "readout", state, state, *parts[used].T)
    sums = affine(draft, "readout", [products], selection(len(distinct), groups).T)
    sums = shorten(draft, "readout", sums, bits + 1 + len(distinct).bit_length() // 2, "down")
    # Rounding down takes half of a last bit from each sum, on average.
    offsets = offsets + distinct.sum(axis=0) * 2.0 ** -(sums.fraction + 1)
    total = affine(draft, "score", [sums], distinct, rounded(offsets, fraction + 4))
    return shorten(draft, "score", total, fraction + 3)


def _half_angles(draft: Draft, features: Tensor, phases: list[Phase], fraction: int) -> Tensor:
    """Half of each phase. Only its fraction matters, since a half angle of pi only changes the whole state's sign."""
    short = _tabled(features)
    tabled = [(feature, column) for column, phase in enumerate(phases) for feature in phase.features & short]
    weights = np.array([Angle(phase.weights).feature_weights(features.size) for phase in phases]).T
    offsets = np.array([phase.constant for phase in phases])
    sources, blocks = [features], [weights]
    if tabled:
        picks, columns = np.array(tabled).T
        # An angle's first table includes its constant.
        firsts = np.append(True, np.diff(columns) > 0) * offsets[columns]
        weights[picks, columns], offsets[columns] = 0, 0

        def tables(values: np.ndarray) -> np.ndarray:
            rows = (
                np.array([phases[column].contribution(feature, values) for feature, column in tabled]) + firsts[:, None]
            )
            return rounded(rows / (2 * np.pi), fraction) % 1

        sources.append(tabulate(draft, "angles", features, picks, tables, fraction))
        blocks.append(selection(len(phases), columns).T.toarray())
    integer_bits = np.array([int(end).bit_length() for end in features.bounds.magnitudes]) - features.fraction
    blocks[0] = rounded(weights / (2 * np.pi), (fraction + integer_bits)[:, None])
    total = affine(draft, "angles", sources, np.vstack(blocks), rounded(offsets / (2 * np.pi), fraction) % 1, fraction)
    return shorten(draft, "angles", total, fraction)


def _first_amplitudes(draft: Draft, features: Tensor, starts: list[Phase], bits: int, fraction: int) -> Tensor:
    """Each qubit's amplitude of |0>, and then each one's of |1>. Scaling them to just under 1 saves a bit."""
    size = 1 - 2.0**-fraction
    if (tabled := _tabled(features)) and all(len(each.features) < 2 and each.features <= tabled for each in starts):
        picks = [min(each.features or tabled) for each in starts]

        def tables(values: np.ndarray) -> np.ndarray:
            angles = [each.constant + each.contribution(pick, values) for each, pick in zip(starts, picks, strict=True)]
            halves = np.array(angles) / 2
            return size * np.vstack([np.cos(halves), np.sin(halves)])

        return tabulate(draft, "product_state", features, picks * 2, tables, fraction)
    angles = _half_angles(draft, features, starts, bits)
    waves = cosines_and_sines(draft, "product_state", angles, size, fraction, bits if bits >= TABLE_BITS else None)
    return shorten(draft, "product_state", waves, fraction)


def _product_state(draft: Draft, waves: Tensor, fraction: int) -> Tensor:
    count = waves.size // 2

    def among(qubits: range) -> Tensor:
        if len(qubits) == 1:
            return gather(draft, "product_state", [waves], [qubits[0], count + qubits[0]], fraction)
        high, low = among(qubits[: len(qubits) // 2]), among(qubits[len(qubits) // 2 :])
        products = multiply(draft, "product_state", high, low, *np.divmod(np.arange(high.size * low.size), low.size))
        return shorten(draft, "product_state", products, fraction, "down")

    real = among(range(count))
    return gather(draft, "product_state", [real], [*range(real.size), *[-1] * real.size], fraction)


def _truncated(draft: Draft, source: Tensor, kept: FixedFormat) -> Tensor:
    """Unlike `narrow`, this always adds an operation, so that all iterations of the loop are alike."""
    return draft.add(Quantise(draft.operations[source.index].layer, (source.index,), kept))


def _renumbered(draft: Draft, state: Tensor, origins: np.ndarray, fraction: int) -> Tensor:
    return gather(draft, "state", [state], np.concatenate([origins, origins + len(origins)]), fraction)


def _signed_sums(draft: Draft, layer: str, angles: Tensor, masks: list[int], qubits: int) -> Tensor:
    """For each basis state, the angles with the signs that it gives their masks: butterflies that skip the zeros."""
    keys = [(mask, 0) for mask in masks]
    for bit in (1 << at for at in range(qubits)):
        entries = [
            (row, (mask & ~bit, basis | side), -1 if mask & side else 1)
            for row, (mask, basis) in enumerate(keys)
            for side in (0, bit)
        ]
        places = {key: at for at, key in enumerate(sorted({key for _, key, _ in entries}))}
        rows, columns, signs = zip(*((row, places[key], sign) for row, key, sign in entries), strict=True)
        angles, keys = affine(draft, layer, [angles], sparse.csc_array((signs, (rows, columns)))), list(places)
    return angles


def _by_table(draft: Draft, state: Tensor, phases: Tensor, size: float, bits: int) -> Tensor:
    """(a + i b) (cos - i sin) = (a cos + b sin) + i (b cos - a sin)."""
    waves, real = cosines_and_sines(draft, "state", phases, size, bits), np.arange(phases.size)
    other = real + phases.size
    left, right = np.concatenate([real, other, other, real]), np.concatenate([real, other, real, other])
    products = multiply(draft, "state", state, waves, left, right)
    sums = sparse.kron([[1, 0], [1, 0], [0, 1], [0, -1]], sparse.eye_array(phases.size))
    return affine(draft, "state", [products], sums)


def _by_cordic(draft: Draft, state: Tensor, phases: Tensor, size: float, bits: int) -> Tensor:
    """Rotating (b, a) by the phase rotates (a, b) by minus the phase."""
    real, imaginary = (
        gather(draft, "state", [state], part, state.fraction + 3) for part in np.arange(state.size).reshape(2, -1)
    )
    rotated = draft.add(Cordic("state", (imaginary.index, real.index, phases.index), bits))
    scale = float(significant(np.array(size / cordic_gain(bits)), bits + 4))
    return affine(draft, "state", [rotated], scale * selection(state.size, np.roll(np.arange(state.size), phases.size)))
