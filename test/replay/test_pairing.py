"""Each state is its own index, and each command the index of the state that it answers."""

import numpy as np
import pytest

from scream_ros.errors import ScreamError
from scream_ros.replay.clocks import Stream
from scream_ros.replay.pairing import pair

DT = 0.01
INDEX = np.arange(600.0)
TIME = 5 + DT * INDEX
VALUES = INDEX[:, None]


def paired(arrival=TIME, sent=TIME, stamp=TIME, keep=INDEX >= 0, **options):
    states = Stream(arrival, VALUES, stamp).where(keep)
    return pair(states, Stream(sent, VALUES), DT, **options)


def lengths(slices):
    return [rows.stop - rows.start for rows in slices]


@pytest.mark.parametrize("latency", [-0.001, 0, 1e-6, 0.002, 0.006])
@pytest.mark.parametrize("jitter", [0, 0.002])
def test_commands_pair_with_the_states_that_they_answer(latency, jitter):
    late = np.random.default_rng(1).uniform(0, jitter, (2, 600))
    log = paired(1e9 + TIME + late[0], 1e9 + TIME + latency + late[1])
    assert np.array_equal(log.x, VALUES) and np.array_equal(log.u, VALUES)
    assert lengths(log.segments) == [600] and not log.notes


def test_a_recorder_that_stalls_now_and_then_mispairs_nothing():
    sent = TIME + 0.001
    sent[50::50] += 0.02
    log = paired(sent=np.maximum.accumulate(sent))
    assert np.array_equal(log.u, VALUES)


@pytest.mark.parametrize(("pace", "phase"), [(0.1, 0.85), (0.1, 0.3), (3, 0.1)])
def test_simulated_stamps_with_wall_time_at_a_varying_pace(pace, phase):
    wall = DT * pace * np.random.default_rng(2).uniform(0.5, 1.5, 600)
    arrival = 1e3 + np.cumsum(wall) - wall
    log = paired(arrival, arrival + phase * wall)
    assert np.array_equal(log.x, VALUES) and np.array_equal(log.u, VALUES)


def test_stamped_commands_go_by_their_stamps_unless_those_are_on_another_clock():
    states = Stream(TIME, VALUES, TIME)
    assert np.array_equal(pair(states, Stream(TIME + 0.033, VALUES, TIME), DT).u, VALUES)
    assert np.array_equal(pair(states, Stream(TIME, VALUES, TIME + 1e9), DT).u, VALUES)


def test_zero_stamps_give_way_to_log_times_whose_jitter_is_no_gap():
    arrival = TIME + np.random.default_rng(3).uniform(0, 0.005, 600)
    log = paired(arrival, arrival + 1e-4, stamp=0 * TIME)
    assert np.array_equal(log.u, VALUES) and lengths(log.segments) == [600]
    assert "log times are used" in log.notes[0]


def test_gaps_split_and_only_short_ones_are_bridged():
    log = paired(keep=(INDEX != 100) & (abs(INDEX - 300) > 50))
    assert lengths(log.segments) == [100, 149, 249] and lengths(log.runs) == [249, 249]
    assert np.array_equal(log.x, log.u) and np.allclose(log.time, DT * log.x[:, 0])


@pytest.mark.parametrize("jump", [-3, 1e9])
@pytest.mark.parametrize("log_jumps_too", [False, True])
def test_time_jumps_split(jump, log_jumps_too):
    stamp = TIME + jump * (INDEX >= 400)
    arrival = stamp if log_jumps_too else TIME
    log = paired(arrival, arrival + 0.001, stamp)
    assert lengths(log.runs) == lengths(log.segments) == [400, 200]
    assert np.array_equal(log.u, VALUES) and (np.diff(log.time) > 0).all()


def test_bad_and_repeated_samples_are_dropped_and_named():
    values, stamp = VALUES.copy(), TIME.copy()
    values[200], stamp[400] = np.nan, stamp[399]
    log = pair(Stream(TIME, values, stamp), Stream(TIME[10:], VALUES[10:]), DT)
    assert lengths(log.segments) == [190, 199, 199] and np.array_equal(log.x, log.u)
    assert all(word in " ".join(log.notes) for word in ("not finite", "repeat", "10 states before"))


def test_an_angle_that_wraps_splits():
    angle = (VALUES / 100 + np.pi) % (2 * np.pi) - np.pi
    log = pair(Stream(TIME, angle), Stream(TIME, VALUES), DT, angles=[0])
    assert lengths(log.segments) == [315, 285]


def test_fast_states_are_resampled_in_step_with_slow_commands():
    log = pair(Stream(TIME, VALUES, TIME), Stream(TIME[3::10] + 0.002, VALUES[3::10]), 10 * DT)
    assert np.allclose(log.x, VALUES[3::10]) and np.array_equal(log.u, VALUES[3::10])


def test_fast_commands_are_averaged_and_slow_ones_hold():
    log = pair(Stream(TIME[::10], VALUES[::10]), Stream(TIME, VALUES), 10 * DT)
    assert np.allclose(log.u, log.x + 4.5)
    log = pair(Stream(TIME, VALUES), Stream(np.array([5, 6.0025]), np.array([[1.0], [5.0]])), DT)
    assert np.allclose(log.u[:, 0], [1] * 100 + [4] + [5] * 499)


def test_any_rate_is_interpolated():
    log = pair(Stream(TIME, VALUES), Stream(TIME[:1], VALUES[:1]), 0.034)
    assert np.allclose(np.diff(log.x[:, 0]), 3.4) and lengths(log.segments) == [177]


def test_logs_with_nothing_to_pair_are_refused():
    with pytest.raises(ScreamError, match="no two states"):
        paired(sent=TIME + 100)
    with pytest.raises(ScreamError, match="fewer than three"):
        paired(keep=INDEX < 2)
    with pytest.raises(ScreamError, match="use a part"):
        pair(Stream(1e4 * TIME, VALUES), Stream(TIME, VALUES), 1e-4)
