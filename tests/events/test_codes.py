import math

import numpy as np
import pytest

from qtrigger.core.errors import InputError
from qtrigger.core.fixed_point import FixedFormat, logarithmic_bin
from qtrigger.events.codes import Field, InputFormat, fitted_format
from qtrigger.events.input_formats import shipped_format

DEFAULT, CMS = (shipped_format(name) for name in ("default", "cms-run3"))
JET = 27


def digitise(inputs, column, values):
    events = np.zeros((len(values), 57))
    events[:, column] = values
    codes, saturated = inputs.digitise(events)
    return codes[:, column].tolist(), saturated.tolist()


def test_ties_round_up_on_both_sides_of_zero():
    inputs = InputFormat((Field(8, 0.5, signed=True, offset=1.0),))
    assert inputs.digitise(np.array([[1.25], [0.75], [0.25], [1.2499]]))[0].ravel().tolist() == [1, 0, -1, 0]


def test_seven_tev_fits_and_more_saturates_and_is_counted():
    assert digitise(DEFAULT, JET, [7000, 8191.5, 8192, 1e300]) == ([14000, 16383, 16383, 16383], [0, 0, 1, 1])
    assert digitise(DEFAULT, JET + 1, [-1e30, 1e30]) == ([-128, 127], [1, 1])


def test_cms_fields_saturate_at_their_own_widths():
    codes, saturated = CMS.digitise(np.tile([5000.0, 0, 0], (1, 19)))
    assert (codes[0, [0, 3, 15, JET]].tolist(), saturated[0]) == ([4095, 511, 511, 2047], 19)


def test_phi_gives_one_code_in_either_convention():
    assert digitise(DEFAULT, 2, [math.pi, -math.pi, 1.5 * math.pi, -0.5 * math.pi]) == ([-128, -128, -64, -64], [0] * 4)
    assert digitise(CMS, 2, [-0.5 * math.pi, 1.5 * math.pi, -0.001, 2 * math.pi]) == ([108, 108, 0, 0], [0] * 4)
    assert digitise(DEFAULT, 2, [180.0]) == ([127], [1])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (JET, -0.01, "jet1_pt of event 1,002 is -0.01; a pT cannot be negative"),
        (1, np.nan, "met_eta of event 1,002 is nan; every value must be finite"),
        (5, np.inf, "electron1_phi of event 1,002 is inf"),
        (4, -np.inf, "electron1_eta of event 1,002 is -inf"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_impossible_values_are_refused_by_file_event_and_field(column, value, message, dtype):
    events = np.zeros((4, 57), dtype)
    events[2, column] = value
    with pytest.raises(InputError, match=f"run.h5: {message.replace('-0.01', '-0.01[0-9]*')}"):
        DEFAULT.digitise(events, "run.h5", 1000)


def test_codes_outside_their_field_are_refused():
    codes = np.zeros((2, 57), np.int64)
    codes[1, 3] = 512
    with pytest.raises(InputError, match="electron1_pt of event 1 has code 512; its field holds 0 to 511"):
        CMS.accept(codes)


def test_fitted_fields_reach_four_times_the_training_range():
    low, high = np.array([-1e-3, 100.0, 5.0]), np.array([2e-3, 9000.0, 5.0])
    inputs, middle = fitted_format(low, high, 12), (low + high) / 2
    codes, saturated = inputs.digitise(np.array([middle - 1.99 * (high - low), middle + 1.99 * (high - low)]))
    assert not saturated.any()
    assert (np.ptp(codes, axis=0)[:2] > 2000).all()


def test_logarithmic_bins_split_each_octave():
    assert logarithmic_bin(np.array([0, 1, 2, 3, 4, 5, 6, 8, 11, 12, 16383]), 1).tolist() == [
        0,
        1,
        2,
        3,
        4,
        4,
        5,
        6,
        6,
        7,
        27,
    ]


@pytest.mark.parametrize(
    ("low", "high", "width"), [(0, 0, 1), (-1, 0, 1), (-128, 127, 8), (-129, 0, 9), (-1, 128, 9), (0, 256, 9)]
)
def test_formats_are_as_narrow_as_their_range(low, high, width):
    assert FixedFormat.holding(low, high).width == width
