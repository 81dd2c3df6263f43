import math

import numpy as np
import pytest

from qtrigger.events.alterations import scaled, smeared, with_dead_region, with_object, with_random_objects
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import KINDS
from qtrigger.events.synthetic import simulate

INPUTS = shipped_format("default")
EVENTS = simulate("lq", 4000, seed=2).reshape(-1, 57)


@pytest.mark.parametrize(
    "change",
    [
        lambda random: with_object(EVENTS, INPUTS, "jet", 40.0, random),
        lambda random: with_random_objects(EVENTS, INPUTS, random),
        lambda random: smeared(EVENTS, INPUTS, np.arange(len(EVENTS)), 20.0, False, np.uint64(1)),
        lambda random: with_dead_region(EVENTS, INPUTS.layout, (-2, 2), (2.5, 4.0)),
    ],
)
def test_changed_events_keep_the_layout_and_leave_the_originals(change):
    before = EVENTS.copy()
    events = change(np.random.default_rng(0)).reshape(-1, 19, 3)
    assert np.array_equal(EVENTS, before)
    assert not np.array_equal(events.reshape(-1, 57), before)
    assert (events[:, :, 0] >= 0).all()
    assert not events[events[:, :, 0] == 0].any()
    assert all((np.diff(events[:, slots, 0]) <= 0).all() for slots in KINDS.values())


def test_an_added_object_goes_first_and_pushes_the_others_down():
    events = with_object(EVENTS, INPUTS, "muon", 2000.0, np.random.default_rng(0))
    assert (events[:, 15] == 2000).all()
    assert np.array_equal(events[:, 18:27], EVENTS[:, 15:24])


def test_smearing_has_its_strength_and_makes_no_objects():
    events = np.zeros((50_000, 57))
    events[:, 27] = 100
    absolute, relative = (
        smeared(events, INPUTS, np.arange(len(events)), 0.1, each, np.uint64(0)) for each in (False, True)
    )
    assert absolute[:, 27].std() == pytest.approx(0.1, rel=0.02)
    assert relative[:, 27].std() == pytest.approx(10, rel=0.02)
    assert not np.delete(absolute, 27, axis=1).any()


def test_a_scale_shift_changes_only_pt():
    assert np.array_equal(scaled(EVENTS, INPUTS, 2.0), EVENTS * np.tile([2, 1, 1], 19))


def test_a_lost_jet_becomes_missing_momentum_across_the_seam_of_phi():
    event = np.zeros((1, 19, 3))
    event[0, 0], event[0, 9], event[0, 10] = (30, 0, -3 + math.pi / 2), (40, 1, -3), (20, 1, 0)
    after = with_dead_region(event.reshape(1, 57), INPUTS.layout, (0, 2), (3, 3.5)).reshape(19, 3)
    assert after[0, 0] == pytest.approx(50)
    assert after[9:11].tolist() == [[20, 1, 0], [0, 0, 0]]
