"""The parts of the filter and the monitor that both controllers are wired from."""

import numpy as np
import pytest

from scream_ros.safety.bounds import Bounds
from scream_ros.safety.fade import Fade
from scream_ros.safety.standstill import Standstill


def played(fade, v, steps):
    rows = []
    for _ in range(steps):
        fade.advance()
        rows.append(fade.apply(v))
    return np.array(rows)


def test_only_the_wanted_inputs_fade_in_and_along_a_ramp():
    fade = Fade(2, rise=0.25, keep=[0.5])
    fade.allow(np.array([1, 0]))
    assert played(fade, np.full(2, 4.0), 5).T.tolist() == [[1, 2, 3, 4, 4], [0] * 5]


def test_each_part_of_a_released_v_dies_away_at_its_own_rate_from_where_it_was():
    fade, v = Fade(2, rise=1, keep=[0.9, 0.5]), np.full(2, 3.0)
    fade.allow(1)
    fade.advance()
    fade.allow(np.array([1, 0]), v / 3, 2 * v / 3)
    assert fade.apply(v) == pytest.approx(v)
    rows, steps = played(fade, v, 100), np.arange(1, 11)
    assert rows[:10, 1] == pytest.approx(0.9**steps + 2 * 0.5**steps)
    assert (rows[:, 0] == 3).all() and rows[-1, 1] == 0


@pytest.mark.parametrize("seed", range(5))
def test_v_never_adds_to_a_breach_and_is_left_alone_inside_the_bounds(seed):
    random = np.random.default_rng(seed)
    lower, upper, change = random.choice([0.5, 2, np.inf], (3, 4)) * [[-1], [1], [1]]
    endless, both = np.full(4, np.inf), Bounds(lower, upper, change)
    sizes, slews = Bounds(lower, upper, endless), Bounds(-endless, endless, change)
    for wanted, last, u, before in random.normal(0, random.choice([0.2, 2]), (200, 4, 4)):
        v = both.admit(wanted, last, u, u - before)
        assert (np.minimum(lower, u) - 1e-12 <= u + v).all()
        assert (u + v <= np.maximum(upper, u) + 1e-12).all()
        slewed = slews.admit(wanted, last, u, u - before)
        assert (
            abs(u + slewed - before - last) <= np.maximum(change, abs(u - before)) + 1e-12
        ).all()
        assert v == pytest.approx(sizes.admit(slewed, last, u, u - before))
        if both.hold_for(u + wanted, before + last):
            assert v == pytest.approx(wanted)


def test_a_standstill_measures_the_expected_move_until_the_signal_moves():
    standstill = Standstill(memory=np.inf)
    standstill.begin(1.0, 5.0)
    assert all(standstill.lasts(1.01, expected, tolerance=0.02) for expected in (5.5, 7.0, 4.0))
    assert (standstill.periods, standstill.push) == (4, 3)
    assert standstill.lasts(1.1, 4.0, tolerance=0.02, share=0.1)
    assert not standstill.lasts(1.1, 4.0, tolerance=0.02)
    assert (standstill.periods, standstill.push) == (1, 0)
