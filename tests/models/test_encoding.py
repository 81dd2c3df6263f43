import numpy as np
import pytest

from qtrigger.events.alterations import with_object
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import KINDS
from qtrigger.events.synthetic import simulate
from qtrigger.models.baselines import Baselines
from qtrigger.models.encodings import StandardEncoding, SurpriseEncoding, standard_encoding, surprise_encoding
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.lowering.classical import lower_encoding
from qtrigger.toolchain.program import Draft

INPUTS = shipped_format("default")
VALUES = simulate("background", 100_000, seed=0).reshape(-1, 57)
CODES = INPUTS.digitise(VALUES)[0]


def surprises(codes, trained_on=CODES):
    return surprise_encoding(trained_on, INPUTS, SurpriseEncoding(kind="surprise"), 1e-5, root=False)(codes)[
        :, 0::3
    ].sum(axis=1)


@pytest.mark.parametrize("kind", KINDS)
def test_surprise_never_falls_as_a_hard_object_gets_harder(kind):
    events = np.zeros((40, 57))
    events[:, 3 * KINDS[kind].start] = np.geomspace(300, 9000, 40)
    found = surprises(INPUTS.digitise(events)[0])
    assert (np.diff(found) >= 0).all()
    assert found[-1] > np.quantile(surprises(CODES), 1 - 1e-4)


def test_an_object_costs_the_log_of_how_much_rarer_it_makes_an_event():
    events, random = np.zeros((200_000, 19, 3)), np.random.default_rng(0)
    events[:, 9:, 0] = 40 * (np.arange(10) < random.geometric(0.8, (len(events), 1)) - 1)
    codes = INPUTS.digitise(events.reshape(-1, 57))[0]
    by_jets = [surprises(codes[(codes[:, 27::3] > 0).sum(axis=1) == jets][:1], codes)[0] for jets in range(4)]
    assert np.diff(by_jets) == pytest.approx(np.log(5), abs=0.13)


def test_a_slot_that_training_never_filled_still_surprises():
    two_muons = CODES[(CODES[:, 18] > 0) & (CODES[:, 21] == 0)]
    trained_on = CODES[CODES[:, 21] == 0]
    three = INPUTS.digitise(with_object(INPUTS.values(two_muons), INPUTS, "muon", 4.0, np.random.default_rng(0)))[0]
    assert np.median(surprises(three, trained_on) - surprises(two_muons, trained_on)) > 4


def test_standard_encoding_centres_and_scales_and_survives_constant_inputs():
    encoded = standard_encoding(CODES, StandardEncoding(kind="standard"))(CODES)
    assert np.abs(encoded[:, [0, 2, 3, 28]].mean(axis=0)).max() < 0.01
    assert encoded[:, [0, 2, 3, 28]].std(axis=0) == pytest.approx(1, abs=0.04)
    assert not encoded[:, 1].any()


def test_baselines_are_what_their_names_say():
    scores, pt = Baselines.fit(CODES, INPUTS).scores(CODES), CODES[:, 0::3]
    assert np.array_equal(scores["object count"], (pt[:, 1:] > 0).sum(axis=1))
    assert np.array_equal(scores["lepton count"], (pt[:, 1:9] > 0).sum(axis=1))
    assert np.array_equal(scores["scalar pT sum"], pt.sum(axis=1))
    distance = np.linalg.norm((CODES - CODES.mean(axis=0)) / np.maximum(CODES.std(axis=0), 1), axis=1)
    assert scores["standardised distance"] / 256 == pytest.approx(distance, rel=0.04)


def test_the_tail_starts_at_its_share_of_the_cut_even_past_the_training_events():
    events = np.zeros((200_000, 57))
    events[:, 27] = 30 * np.random.default_rng(0).random(len(events)) ** (-1 / 4)
    settings = SurpriseEncoding(kind="surprise", bins_per_octave=8, shape_weight=0)
    encoding = surprise_encoding(INPUTS.digitise(events)[0], INPUTS, settings, 1e-5, root=False)
    start = 30 * 3e-6 ** (-1 / 4)
    events[:3, 27] = 100, 0.75 * start, 1.4 * start
    usual, below, above = encoding(INPUTS.digitise(events[:3])[0])[:, 27]
    assert usual == below < above - 2


@pytest.mark.parametrize(
    ("efficiency", "certain"), [(2e-2, {"muon", "electron", "jet"}), (1e-3, {"muon", "electron"}), (1e-5, {"electron"})]
)
def test_a_saturated_object_is_certain_where_the_background_leaves_room(efficiency, certain):
    inputs, random = shipped_format("cms-run3"), np.random.default_rng(0)
    leading = {name: inputs.names.index(f"{name}1_pt") for name in ("muon", "electron", "jet")}
    codes = np.zeros((20_000, len(inputs.fields)), inputs.dtype)
    codes[:, list(leading.values())] = random.integers(1, 380, (len(codes), 3))
    codes[:5, leading["muon"]], codes[:100, leading["jet"]] = 511, 2047
    encoding = surprise_encoding(codes, inputs, SurpriseEncoding(kind="surprise"), efficiency, root=False)
    saturated = encoding(inputs.high[None])[0]
    assert {name for name, column in leading.items() if saturated[column] == encoding.format.limits[1]} == certain
    assert encoding(inputs.high[None] - 1)[0, leading["muon"]] < encoding.format.limits[1] or efficiency < 1e-4
    edges = np.concatenate([codes, inputs.high[None], inputs.high[None] - (inputs.high > 0), np.zeros_like(codes[:1])])
    draft = Draft(inputs.low, inputs.high)
    lowered = lower_encoding(draft, "encoding", draft.input, encoding)
    found = np.ldexp(Emulator(draft.finish(), [lowered.index]).run(edges), -lowered.fraction)
    assert np.array_equal(found[:, inputs.pt_columns], encoding(edges)[:, inputs.pt_columns])
    assert not found[-1, list(leading.values())].any()
