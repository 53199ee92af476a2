"""Trim's parts, against literal slow versions of their formulas."""

from copy import deepcopy

import numpy as np
import pytest
from linear_axes import Axes, follow, servo, sines
from scipy.signal import freqz, lfilter

from scream_ros import ScreamTrim
from scream_ros.trim.fit import ACCEPTED, OTHER_GAIN, SILENT, fit_response
from scream_ros.trim.response import Responses, frequencies

DT = 0.01


def record(b, a, seed, moving=1.0, dt=DT):
    """Twenty seconds of work with a test signal, a tone and sensor noise."""
    random, r = np.random.default_rng(seed), moving * sines(20, dt, 1)[:, 0]
    test = 0.004 * random.choice([-1.0, 1.0], len(r)).repeat(5)[: len(r)]
    shaking = 0.005 * np.sin(4 * dt * np.arange(len(r)) + 1) + random.normal(0, 5e-5, len(r))
    return test, r + test, lfilter(b, a, r + test) + shaking, np.ones(len(r))


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_finds_a_drawn_servo_within_a_few_percent(seed):
    random = np.random.default_rng(seed)
    bandwidth = random.uniform(4, 50)
    b, a = servo(bandwidth, random.uniform(0.05, 1.2), random.uniform(0, 0.2), DT)
    fit = fit_response(*record(b, a, seed, moving=seed % 2), DT)
    omega = frequencies(DT)[frequencies(DT) < 2 * bandwidth * DT]
    assert fit.verdict == ACCEPTED
    assert fit.response.at(omega) == pytest.approx(freqz(b, a, omega)[1], rel=0.1)


def test_an_axis_that_ignores_the_test_signal_or_is_reversed_is_refused():
    b, a = servo(20, 0.8, 0.02, DT)
    test, u, _, valid = record(b, a, 0)
    deaf = lfilter(b, a, u - test) + np.random.default_rng(0).normal(0, 5e-5, len(u))
    assert fit_response(test, u, deaf, valid, DT).verdict != ACCEPTED
    assert fit_response(test, u, 0 * u, valid, DT).verdict == SILENT
    assert fit_response(*record(-b, a, 0), DT).verdict == OTHER_GAIN


def test_lifted_filtering_and_the_lag_agree_with_the_difference_equation():
    b, a = servo(20, 0.3, 0.07, DT)
    u = np.random.default_rng(0).choice([-1.0, 1.0], 2000)
    response = fit_response(u, u, lfilter(b, a, u), np.ones(len(u)), DT).response
    bank = Responses(1, DT, steps=8, columns=1)
    bank.assume(0, response)
    outputs = np.concatenate([bank.along(rows).ravel() for rows in u.reshape(-1, 1, 8, 1)])
    assert outputs == pytest.approx(lfilter(b, a, u), abs=2e-3)
    ramp = np.arange(2000.0)
    assert response.lag == pytest.approx((ramp - lfilter(b, a, ramp))[-1], rel=0.01)


@pytest.mark.parametrize(("bandwidth", "gain"), [(19, 1.0), (21, 1.0), (20, 1.1)])
def test_a_frozen_policy_is_stable_on_a_robot_within_the_stated_uncertainty(bandwidth, gain):
    """Gusts ask for all the feedback that the small-gain domain allows."""
    dt, random = 0.02, np.random.default_rng(0)
    gusts = lfilter([1e-4], [1, -1.8, 0.81], random.normal(size=(1600, 1)), axis=0)
    trim = ScreamTrim(1, dt, limit=1, amplitude=0.02)
    follow(trim, Axes(servo(20, 0.7, 0.02, dt)), 0 * gusts, gusts)
    trim.frozen = True
    errors, _ = follow(trim, Axes(servo(bandwidth, 0.7, 0.02, dt, gain)), np.zeros((500, 1)))
    assert trim.status().fade == 1
    assert np.ptp(errors[-50:]) < 1e-3 * np.ptp(errors[:50])


def test_a_snapshot_or_a_copy_taken_during_a_fit_continues_bit_for_bit():
    def run(trim, y, steps):
        for step in steps:
            y = y + 0.1 * (trim.step(y, [0.3 * np.sin(0.01 * step)]) - y)
        return y

    first, second = (ScreamTrim(1, DT, limit=0.1, amplitude=0.004) for _ in range(2))
    y = run(first, np.zeros(1), range(1003))
    assert first.compensator.fitting.axis == 0 and first.compensator.fitting.fit is None
    second.restore(first.snapshot())
    ends = [run(each, y, range(1003, 1650)) for each in (deepcopy(first), first, second)]
    assert ends[0] == ends[1] == ends[2]
    assert second.status().reason == "learning"
