"""The estimators against plants whose truth is known."""

import numpy as np
import pytest
from identification_logs import DT, SYSTEM, K, Q, R, error, feedback, record

from scream_ros.errors import ScreamError
from scream_ros.identification.comparison import compare
from scream_ros.identification.least_squares import least_squares
from scream_ros.identification.likelihood import FLOOR, evaluate
from scream_ros.identification.moments import moment_estimate
from scream_ros.identification.pipeline import identify
from scream_ros.identification.regression import Regression
from scream_ros.identification.whitening import settled_bank
from scream_ros.models.system import LinearSystem


def test_the_likelihood_matches_a_literal_regression_and_finite_differences():
    random = np.random.default_rng(0)
    rows = np.cumsum(random.standard_normal((400, 5)), axis=0)
    bank, theta = settled_bank(rows, 3), random.standard_normal((2, 3))
    gram = (bank.T @ bank / len(bank)).reshape(4, 5, 4, 5)
    point = evaluate(gram, theta)

    now, past = np.split(settled_bank(rows[:, :2] - rows[:, 2:] @ theta.T, 3), [2], axis=1)
    news = now - past @ np.linalg.lstsq(past, now, rcond=None)[0]
    literal = np.linalg.slogdet(news.T @ news / len(news) + FLOOR * np.eye(2))[1] / 2
    assert point.loss == pytest.approx(literal, abs=1e-6)
    steps = 1e-6 * np.eye(6).reshape(6, 2, 3)
    slopes = [
        (evaluate(gram, theta + h).loss - evaluate(gram, theta - h).loss) / 2e-6 for h in steps
    ]
    assert point.gradient == pytest.approx(slopes, abs=1e-5)


def test_rows_pair_each_change_with_the_lagged_command():
    x, u = np.arange(60.0)[:, None] ** 2, np.arange(60.0)[:, None]
    (rows,) = Regression([(x, u)], 3).rows((2,))
    assert rows[0].tolist() == [16 - 9, 9, 1]


@pytest.mark.parametrize("kind", ["tone", "gust"])
def test_it_is_right_in_closed_loop_where_least_squares_is_not(kind):
    log = [record(kind=kind)]
    result = identify(log, DT, Q, R)
    assert result.accepted
    assert error(result.model.system) < 0.1
    assert error(LinearSystem(*least_squares(log).matrices(), DT)) > 0.25
    assert result.model.delay == 0
    assert not result.model.x0.any()
    assert not result.model.u0.any()


@pytest.mark.parametrize(("delay", "lag", "total"), [(2, 0, 2), (1.4, 0, 1.4), (1, 0.5, 2)])
def test_it_finds_the_delay_and_counts_a_lag_as_delay(delay, lag, total):
    result = identify([record(delay=delay, lag=lag)], DT, Q, R)
    assert result.accepted
    assert result.model.delay == pytest.approx(total, abs=0.1)
    assert error(result.model.system) < 0.05


def test_it_finds_an_offset_in_the_actuator_and_one_in_a_sensor():
    model = identify([record(push=2.0, tilt=0.3)], DT, Q, R).model
    assert model.u0 == pytest.approx([-2.0], abs=0.2)
    assert model.x0 == pytest.approx([0, 0.3, 0, 0], abs=0.02)


def test_lost_samples_are_bridged():
    y, u = record()
    lost = np.random.default_rng(1).random(len(y)) < 0.1
    y[lost], u[lost] = np.nan, np.nan
    result = identify([(y, u)], DT, Q, R)
    assert result.accepted
    assert error(result.model.system) < 0.05


def test_the_result_does_not_depend_on_units():
    y, u = record(steps=1400)
    scale = np.array([1e3, 57.3, 1e-2, 1.0])
    plain, scaled = (identify([log], DT).model.system for log in ((y, u), (y * scale, u * 1e-3)))
    assert scaled.A * scale / scale[:, None] == pytest.approx(plain.A, abs=1e-4)
    assert scaled.B * 1e-3 / scale[:, None] == pytest.approx(plain.B, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_random_dense_plants_with_several_inputs(seed):
    random = np.random.default_rng(seed)
    n, m = 1 + seed + seed // 2, 1 + seed // 2
    A = random.standard_normal((n, n))
    truth = LinearSystem(
        0.9 * A / np.abs(np.linalg.eigvals(A)).max(), 3 * random.normal(size=(n, m)), 0.1
    )
    u, x, w = random.choice([-1.0, 1.0], (1500, m)), np.zeros((1501, n)), np.zeros(n)
    for t in range(1500):
        w = 0.9 * w + 0.1 * random.standard_normal(n)
        x[t + 1] = truth.A @ x[t] + truth.B @ u[t] + w
    result = identify([(x[:-1] + 0.02 * random.standard_normal((1500, n)), u)], 0.1)
    assert result.accepted
    assert error(result.model.system, truth, np.zeros((m, n))) < 0.05


def test_a_plant_that_changes_in_the_held_back_data_is_rejected():
    y, u = record()
    u[2400:] *= 0.5
    result = identify([(y, u)], DT, Q, R)
    assert not result.accepted
    assert "held-back" in result.message


def test_a_weak_probe_is_rejected():
    def weak(t, y, u, random):
        return -K @ y[t] + random.choice([-0.15, 0.15])

    result = identify([record(weak, "gust", steps=1500)], DT, Q, R)
    assert not result.accepted
    assert "too little excitation" in result.message


@pytest.mark.parametrize("steps", [0, 1, 30, 90, 150])
def test_short_logs_get_a_verdict(steps):
    y, u = record(steps=200)
    result = identify([(y[:steps], u[:steps])], DT)
    assert not result.accepted
    assert "sample" in result.message


def test_too_many_states_are_refused():
    with pytest.raises(ScreamError, match="up to 32 states"):
        identify([(np.zeros((10, 33)), np.zeros((10, 1)))], DT)


def test_a_log_confirms_contradicts_or_cannot_verify():
    excited = [record(steps=1400)]
    heavier = LinearSystem(SYSTEM.A, SYSTEM.B / 1.5, DT)
    assert compare(excited, SYSTEM, 0, Q, R).verdict == "confirmed"
    assert compare(excited, heavier, 0, Q, R).verdict == "contradicted"
    assert compare(excited, SYSTEM, 2, Q, R).verdict == "contradicted"
    assert compare([record(feedback)], heavier, 0, Q, R).verdict == "unverifiable"


def test_the_moment_estimator_converges_as_one_over_root_t():
    A, B, gain = np.array([[0.7, 0.4], [-0.3, 0.6]]), np.array([[0.2], [1.0]]), np.array([[0, 0.2]])
    random = np.random.default_rng(0)
    probe, x = random.choice([-2.0, 2.0], (16_000, 1, 30)), np.zeros((16_001, 2, 30))
    for t, signs in enumerate(probe):
        x[t + 1] = (A - B @ gain) @ x[t] + B @ signs + np.sin(0.3 * t)

    def mean_error(steps):
        found = [
            moment_estimate(x[: steps + 1, :, i], probe[:steps, :, i], gain, 1) for i in range(30)
        ]
        return np.mean([np.linalg.norm(np.hstack([s.A - A, s.B - B])) for s in found])

    assert np.log(mean_error(16_000) / mean_error(250)) / np.log(64) == pytest.approx(-0.5, abs=0.1)
