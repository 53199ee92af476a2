"""ScreamTrim through its public names."""

import math
from copy import deepcopy

import numpy as np
import pytest
from linear_axes import Axes, follow, rms, servo, sines

from scream_ros import ScreamError, ScreamTrim

DT, LIMIT, TRAINED = 0.02, 0.3, 32
KINDS = (
    servo(25, 0.8, 0.04, DT),
    servo(25, 0.08, 0.02, DT),  # rings
    servo(5, 0.7, 0.1, DT),  # slow
    servo(10, 1, 0, DT, gain=0.7),  # slips
    ([0, -0.1, 0.3], [1, -0.8]),  # starts the wrong way
)
COUNT = len(KINDS)


def make(axes=COUNT, **options):
    return ScreamTrim(axes, DT, **{"limit": LIMIT, "amplitude": 0.004, **options})


def shaking(seconds, start=0.0):
    return 0.01 + 0.004 * np.sin(3 * (start + DT * np.arange(round(seconds / DT))))[:, None]


@pytest.fixture(scope="module")
def original():
    trim, axes = make(), Axes(*KINDS)
    follow(trim, axes, sines(TRAINED, DT, COUNT), shaking(TRAINED))
    return trim, axes


@pytest.fixture
def trained(original):
    return deepcopy(original)


def go_on(trained, seconds, change=lambda r: r, start=TRAINED):
    """Return the errors, the corrections, and the errors of the same axes without trim."""
    trim, axes = trained
    r, d = change(sines(seconds, DT, COUNT, start)), shaking(seconds, start)
    whole = np.vstack([sines(start, DT, COUNT), r])
    return *follow(trim, axes, r, d), axes.untrimmed(whole)[-len(r) :] + d - r


def test_it_leaves_under_a_hundredth_of_the_error_of_any_kind_of_axis(trained):
    errors, _, plain = go_on(trained, 8)
    assert (rms(errors) < 0.01 * rms(plain)).all()
    status = trained[0].status()
    assert status.reason == "learning" and status.fade == 1
    assert status.untrimmed == pytest.approx(rms(plain), rel=0.5)


@pytest.mark.parametrize("dt", [0.002, 0.1])
def test_it_works_at_other_rates(dt):
    axes, r = Axes(servo(10, 0.8, 0.1, dt)), sines(30, dt, 1)
    errors, _ = follow(ScreamTrim(1, dt, limit=LIMIT, amplitude=0.004), axes, r)
    last = round(3 / dt)
    assert rms(errors[-last:]) < 0.05 * rms((axes.untrimmed(r) - r)[-last:])


def test_it_explores_for_at_most_20_s_and_leaves_a_bad_axis_alone_with_the_reason():
    trim, good = make(3), KINDS[0]
    _, v = follow(trim, Axes(good, ([0, 0], [1]), (-good[0], good[1])), sines(26, DT, 3))
    assert np.abs(v[:500]) == pytest.approx(0.004)
    assert not v[round(20 / DT) :, 1:].any() and v[-1, 0]
    reason = trim.status(["a", "b", "c"]).reason
    assert "b: untrimmed: it does not answer" in reason and "c: untrimmed" in reason
    assert "check its sign" in reason and "a:" not in reason


def test_a_clear_answer_ends_the_exploration_after_10_s():
    _, v = follow(make(1), Axes(KINDS[0]), sines(11, DT, 1))
    assert np.abs(v[: round(10 / DT)]) == pytest.approx(0.004)
    assert not v[round(10.3 / DT) :].any()


def test_an_axis_that_was_held_while_it_explored_tries_again_once_it_moves():
    trim, r = make(1), sines(32, DT, 1)
    for _ in range(round(21 / DT)):
        trim.step(0.0, 0.0)
    axes = Axes(KINDS[0])
    errors, _ = follow(trim, axes, r)
    assert rms(errors[-150:]) < 0.05 * rms((axes.untrimmed(r) - r)[-150:])


@pytest.mark.parametrize("seed", range(3))
def test_no_input_carries_the_command_past_a_limit(original, seed):
    random = np.random.default_rng(seed)
    limit, fastest = random.uniform(0.01, 0.1, COUNT), random.uniform(0.2, 2, COUNT)
    low, high = -random.uniform(0, 0.3, COUNT), random.uniform(0.01, 0.3, COUNT)
    trim = make(limit=limit, u_min=low, u_max=high, du_max=fastest)
    trim.adopt(original[0].learned())
    r = sines(12, DT, COUNT) + (random.random((600, COUNT)) < 0.005).cumsum(axis=0) * 0.05
    kicks = (random.random(r.shape) < 0.002) * random.normal(size=r.shape)
    _, v = follow(trim, Axes(*KINDS), r, kicks)
    assert (np.abs(v) <= limit + 1e-12).all() and (np.abs(v) > limit - 1e-12).any()
    assert (r + v <= np.maximum(high, r) + 1e-12).all()
    assert (r + v >= np.minimum(low, r) - 1e-12).all()
    allowed = np.maximum(fastest * DT, np.abs(np.diff(r, axis=0)))
    assert (np.abs(np.diff(r + v, axis=0)) <= allowed + 1e-12).all()


ROUGH = {
    "a step": lambda r: r + 0.2,
    "a staircase": lambda r: r[::5].repeat(5, axis=0),
    "noise": lambda r: r + np.random.default_rng(0).normal(0, 0.005, r.shape),
}


@pytest.mark.parametrize("kind", ROUGH)
def test_a_rough_reference_is_not_amplified_into_a_jolt(trained, kind):
    r = np.vstack([sines(DT, DT, COUNT, TRAINED - DT), ROUGH[kind](sines(6, DT, COUNT, TRAINED))])
    errors, v, plain = go_on(trained, 6, ROUGH[kind])
    jump = np.abs(np.diff(r, axis=0)).max(axis=0)
    assert (np.abs(np.diff(v, axis=0)).max(axis=0) < jump).all()
    assert (np.abs(errors).max(axis=0) < 1.5 * np.maximum(np.abs(plain).max(axis=0), jump)).all()


def test_a_sudden_stop_is_overshot_by_less_than_the_untrimmed_robot_lags(trained):
    lag = np.abs(go_on(deepcopy(trained), 6)[2]).max(axis=0)
    errors, _, _ = go_on(trained, 6, lambda r: r[np.minimum(np.arange(len(r)), 20)])
    assert (np.abs(errors).max(axis=0) < lag).all()
    assert (np.abs(errors[-50:]).max(axis=0) < 0.1 * lag).all()


def test_a_path_of_straight_lines_is_trimmed_through_its_corners():
    r = 0.2 * np.abs((DT * np.arange(round(45 / DT))[:, None] + 4) % 8 - 4)
    axes = Axes(KINDS[0])
    errors, _ = follow(make(1), axes, r)
    assert rms(errors[-800:]) < 0.25 * rms((axes.untrimmed(r) - r)[-800:])


def test_it_lets_go_of_a_wall_within_a_second_and_resumes_after_it(trained):
    trim, axes = trained
    stuck, r, v = axes.y + shaking(DT, TRAINED)[0], sines(3, DT, COUNT, TRAINED), []
    for each in r:
        command = trim.step(stuck, each)
        v.append(command - each)
        axes.advance(command)
    assert np.abs(v[round(1 / DT) :]).max() < LIMIT / 10
    assert "blocked" in trim.status().reason
    errors, _, plain = go_on(trained, 8, start=TRAINED + 3)
    assert (rms(errors[-100:]) < 0.05 * rms(plain[-100:])).all()


def test_it_does_not_lean_on_a_wall_that_the_reference_is_only_just_inside(trained):
    trim, axes = trained
    rest = sines(DT, DT, COUNT, TRAINED)
    follow(trim, axes, rest.repeat(150, axis=0), 0.01)
    stuck = axes.y + 0.01
    v = [trim.step(stuck, rest[0] + 0.006) - rest[0] - 0.006 for _ in range(100)]
    assert np.abs(v[round(1.5 / DT) :]).max() < 0.01 * LIMIT


def test_a_slowly_growing_load_that_it_cancels_well_is_no_surprise():
    trim, axes = make(1), Axes(KINDS[0])
    follow(trim, axes, sines(20, DT, 1), shaking(20))
    r, reasons = sines(8, DT, 1, 20), set()
    loads = shaking(8, 20) + 0.1 * (1 - np.cos(np.linspace(0, np.pi, len(r))))[:, None] / 2
    for each, load in zip(r, loads):
        axes.advance(trim.step(axes.y + load, each))
        reasons.add(trim.status().reason)
    assert reasons == {"learning"}


def test_a_surprise_takes_the_feedback_away_and_leaves_the_lead(trained):
    trim, axes = trained
    plain = go_on(trained, 2)[2]
    r = sines(2, DT, COUNT, TRAINED + 2)
    shoved = follow(trim, axes, r, shaking(2, TRAINED + 2) + 0.08)[0]
    assert trim.status().reasons[0].startswith("reduced")
    assert np.std(shoved[50:, 0]) < 0.2 * rms(plain)[0] and shoved[-1, 0] > 0.07


def test_when_the_robot_changes_it_backs_off_and_learns_the_new_response(trained):
    axes = trained[1]
    axes.b = np.roll(np.pad(axes.b, ((0, 0), (0, 4))), 4, axis=1)  # 80 ms more delay
    axes.a, axes.commands, axes.outputs = (
        np.pad(each, ((0, 0), (0, 4)), mode)
        for each, mode in ((axes.a, "constant"), (axes.commands, "edge"), (axes.outputs, "edge"))
    )
    errors, _, plain = go_on(trained, 40)
    assert (np.abs(errors).max(axis=0) < 1.5 * np.abs(plain).max(axis=0)).all()
    assert (rms(errors[-200:]) < 0.05 * rms(plain[-200:])).all()


@pytest.mark.parametrize("sag", [0.0, 0.01])
def test_a_long_rest_loses_nothing(trained, sag):
    trim, axes = trained
    end = sines(DT, DT, COUNT, TRAINED - DT)
    follow(trim, axes, end.repeat(round(60 / DT), axis=0), sag)
    r = end + sines(4, DT, COUNT)
    errors, _ = follow(trim, axes, r, sag)
    assert (rms(errors) < 0.2 * rms(axes.untrimmed(r - end) - (r - end))).all()


def test_a_blow_in_every_cycle_is_met_in_advance():
    t = DT * np.arange(round(50 / DT))[:, None]
    blows = 0.01 * np.exp(-(((t % 2.3 - 1) / 0.08) ** 2))
    errors, _ = follow(make(1), Axes(servo(25, 0.8, 0.1, DT)), 0 * t, blows)
    assert rms(errors[-230:]) < 0.4 * rms(blows[-230:])


def test_each_cycle_mends_what_the_last_one_left_although_the_model_is_wrong():
    t = DT * np.arange(round(76 / DT))[:, None]
    blows, trim = 0.01 * np.exp(-(((t % 2 - 1) / 0.1) ** 2)), make(1)
    follow(trim, Axes(servo(25, 0.8, 0.1, DT)), 0 * t[:600], blows[:600])
    errors, _ = follow(trim, Axes(servo(21, 0.8, 0.1, DT)), 0 * t[600:], blows[600:])
    assert rms(errors[-200:]) < 0.2 * rms(blows)


def test_a_preview_lets_it_start_before_the_reference_does():
    t = DT * np.arange(round(42 / DT))
    r = np.interp(t, np.arange(43), np.random.default_rng(0).uniform(-0.1, 0.1, 43))[:, None]
    errors = {}
    for rows in (0, 20):
        trim, axes = make(1), Axes(servo(25, 0.8, 0.1, DT))
        for step in range(2000):
            errors[rows, step] = axes.y - r[step]
            axes.advance(trim.step(axes.y, r[step], r[step + 1 : step + 1 + rows]))
    blind, told = (rms(np.array([errors[rows, k] for k in range(1600, 2000)])) for rows in (0, 20))
    assert told < 0.5 * blind


def test_a_sensor_that_averages_is_compared_with_the_like_mean():
    (b, a), r = KINDS[0], sines(32, DT, 1)
    _, v = follow(make(1, averaged=10), Axes((np.convolve(b, np.ones(10) / 10), a)), r)
    true, plain = (Axes((b, a)).untrimmed(command) - r for command in (r + v, r))
    assert rms(true[-200:]) < 0.1 * rms(plain[-200:])


def test_lost_samples_are_coasted_over(trained):
    trim, axes = trained
    r, d, errors = sines(6, DT, COUNT, TRAINED), shaking(6, TRAINED), []
    for step in range(len(r)):
        errors.append(axes.y + d[step] - r[step])
        if step % 25 == 10:
            trim.gap(1)
        else:
            command = trim.step(axes.y + d[step], r[step])
        axes.advance(command)
    assert trim.status().fade == 1
    assert (rms(np.array(errors)) < 0.25 * trim.status().untrimmed).all()


@pytest.mark.parametrize("seconds", [7.06, 10.04, 27.14])
def test_a_snapshot_continues_bit_for_bit(seconds):
    trim, axes, other = make(2), Axes(*KINDS[:2]), make(2)
    follow(trim, axes, sines(seconds, DT, 2))
    other.restore(trim.snapshot())
    r = sines(2, DT, 2, seconds)
    assert np.array_equal(follow(other, deepcopy(axes), r), follow(trim, axes, r))


def test_what_was_learned_is_used_without_exploring_again(original):
    trim, axes, r = make(), Axes(*KINDS), sines(8, DT, COUNT)
    trim.adopt(original[0].learned())
    errors, v = follow(trim, axes, r, shaking(8))
    assert not v[:10].any()
    assert (rms(errors[-100:]) < 0.02 * rms((axes.untrimmed(r) - r)[-100:])).all()
    with pytest.raises(ScreamError, match="does not fit"):
        make(2).adopt(original[0].learned())


def test_authority_scales_the_correction_and_frozen_stops_the_learning(trained):
    trim = trained[0]
    before, trim.frozen = trim.learned(), True
    errors, _, plain = go_on(trained, 2)
    assert (rms(errors) < 0.02 * rms(plain)).all()
    assert all(np.array_equal(trim.learned()[key], before[key]) for key in ("policies", "moments"))
    trim.authority = 0
    assert not go_on(trained, 2, start=TRAINED + 2)[1].any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"axes": 33}, "axes: expected a whole number from 1 to 32"),
        ({"dt": 1.0}, "dt: trim needs"),
        ({"limit": math.nan}, "limit: every entry must be finite"),
        ({"limit": [1, 2, 3]}, "limit: expected 2 values"),
        ({"amplitude": 2}, "amplitude: must be above 0, and at most the limit"),
        ({"averaged": 0}, "averaged: expected"),
    ],
)
def test_bad_settings_are_refused_by_name(options, words):
    with pytest.raises(ScreamError, match=words):
        ScreamTrim(**{"axes": 2, "dt": DT, "limit": 1, "amplitude": 0.1, **options})


def test_a_bad_sample_is_refused_and_leaves_no_trace(trained):
    trim, good = trained[0], np.zeros(COUNT)
    for arguments in [(good + math.nan, good), (good, good[1:]), (good, good, [[1.0, 2.0]])]:
        with pytest.raises(ScreamError, match="measured|reference|preview"):
            trim.step(*arguments)
    errors, _, plain = go_on(trained, 8)
    assert (rms(errors[-100:]) < 0.02 * rms(plain[-100:])).all()
