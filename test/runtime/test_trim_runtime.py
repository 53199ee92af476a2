"""Trim in the state machine: passing through, fading, stale references, and what is kept."""

import math
from copy import deepcopy

import numpy as np
import pytest
import yaml
from trimmed_robot import ARM, BASE, Lagging, PlayedTrim, figure, trimmed

from scream_ros import from_file
from scream_ros.config.file import revised
from scream_ros.control.scream_trim import ScreamTrim
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.watchdog import Watchdog
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store

SLOW = {"dt": 0.02}


@pytest.fixture(scope="module")
def trained():
    played = PlayedTrim(SLOW)
    played.follow(2000)
    return played


@pytest.fixture
def arm(trained):
    return deepcopy(trained)


def test_the_runtime_sends_what_screamtrim_does_and_so_cuts_the_error(trained):
    alone, plant = ScreamTrim(2, 0.02, limit=0.1, amplitude=0.004), Lagging(0.02)
    for step, sent in enumerate(trained.sent, 1):
        assert alone.step(plant.y, figure(step * 0.02)).tolist() == sent
        plant.advance(sent)
    untrimmed = PlayedTrim(SLOW, shadow=True).follow(200)[1]
    assert np.abs(deepcopy(trained).follow(200)[1]).mean() < 0.1 * np.abs(untrimmed).mean()


@pytest.mark.parametrize("shadow", [True, False])
def test_nothing_is_commanded_before_a_reference(shadow):
    played = PlayedTrim(shadow=shadow)
    assert [played.sample() for _ in range(20)] == [None] * 20
    played.refer(1, math.nan)
    played.sample()
    assert played.runtime.reason == "no reference names elbow"
    played.post(events.Deactivate)
    assert not played.sent and all(claim.safe is None for claim in played.claims)


def test_the_reference_passes_unchanged_until_it_is_armed():
    played = PlayedTrim(shadow=True)
    assert not played.follow(50)[0].any() and played.runtime.group == "shadow"
    assert played.post(events.Arm) == "armed"
    assert played.follow(50)[0].any() and played.runtime.group == "controlling"
    with pytest.raises(ScreamError, match="already armed"):
        played.post(events.Arm)


def fail(*arguments):
    raise ZeroDivisionError("a fault of its own")


@pytest.mark.parametrize("cause", ["disarm", "act", "learn"])
def test_the_correction_fades_out_after_disarming_or_a_fault(arm, cause):
    before = arm.follow(1)[0]
    arm.post(events.Disarm) if cause == "disarm" else setattr(arm.controller, cause, fail)
    if cause == "learn":
        arm.controller.reset = lambda: None
    v = np.vstack([before, arm.follow(40)[0]])
    assert np.abs(before).min() > 0.01 and np.abs(np.diff(v, axis=0)).max() < 0.004
    assert not v[-10:].any() and arm.runtime.mode is Mode.PASSING
    assert ("a fault of its own" in arm.runtime.reason) is (cause != "disarm")


def test_without_states_the_reference_goes_on_at_its_own_rate(arm):
    start, times = len(arm.sent) - 1, 0.02 * np.arange(arm.steps + 1, arm.steps + 151)
    for time in times:
        arm.time += 0.02
        arm.refer(*figure(time))
    sent = np.array(arm.sent[start:])
    assert len(sent) > 148 and np.abs(np.diff(sent, axis=0)).max() < 0.05  # three periods' worth
    assert sent[-100:].tolist() == [figure(time).tolist() for time in times[-100:]]
    arm.steps += 150
    assert not arm.follow(10)[0].any() and "latched" in arm.runtime.reason
    arm.post(events.Reset)
    assert np.abs(arm.follow(300)[1][-50:]).max() < 0.01


def test_positions_are_held_when_their_stream_ends_and_resume_without_a_jump(arm):
    for _ in range(30):
        arm.sample()
    held = arm.sent[-1]
    assert arm.runtime.idle and all(arm.sample().tolist() == held for _ in range(200))
    arm.refer(*figure(arm.steps * 0.02))
    assert np.abs(arm.sample() - held).max() < 0.002 and arm.runtime.mode is Mode.RUNNING


@pytest.mark.parametrize("period", [0.007, 0.02, 0.0201, 0.05])
def test_a_stream_on_its_own_clock_gives_a_smooth_command(arm, period):
    start, jitter = arm.steps * 0.02, np.random.default_rng(0)
    times = list(start + period * np.arange(1, 2000) + jitter.uniform(-0.002, 0.002, 1999))
    newest, commands, references = figure(start), [], []
    for step in range(1, 500):
        while times[0] < start + 0.02 * step:
            newest = figure(start + period * round((times.pop(0) - start) / period))
            arm.refer(*newest)
        commands.append(arm.sample())
        references.append(newest)
    rough = [np.diff(rows[300:], 2, axis=0).std() for rows in (commands, references)]
    assert rough[0] < max(0.4 * rough[1], 0.001)
    assert np.abs(np.subtract(commands, references)).max() <= 0.1 + 1e-12


def test_a_step_in_a_slow_stream_is_not_overshot():
    played = PlayedTrim({"controller.authority": 0})
    for step in range(600):
        if step % 5 == 0:
            played.refer(*[0.05 * (step >= 400)] * 2)
        assert 0 <= played.sample()[0] <= 0.05
    assert played.sent[-1] == [0.05, 0.05]


def test_a_position_that_was_sent_once_stays_in_force(arm):
    arm.wait(0.3)
    goal = arm.plant.y + 0.05
    arm.refer(*goal)
    for _ in range(400):
        arm.sample()
    assert arm.runtime.mode is Mode.RUNNING and np.abs(arm.plant.y - goal).max() < 0.002


def test_speeds_are_zero_when_stale_or_told_to_be():
    base = PlayedTrim(BASE)
    base.refer(0.3, 0.1)
    speeds = np.array([base.sample() for _ in range(500)])
    assert (speeds[:49, 0] > 0.2).all() and not speeds[51:].any() and not base.runtime.fault
    base.follow(5)
    base.refer(0, 0)
    assert not np.any([base.sample() for _ in range(40)])


def test_it_can_leave_an_idle_robot_alone():
    base = PlayedTrim(BASE | {"trim.release_after": 1})
    base.follow(5)
    for _ in range(300):
        base.sample()
        base.post(events.Tick)
    assert 150 < len(base.sent) < 160 and base.sent[-1] == [0, 0] and base.claims[-1].safe is None
    assert base.follow(5)[0].any() and base.claims[-1].safe == [0, 0]


def test_the_fade_keeps_to_the_robots_limits(trained):
    limits = {"limits.u_max": [1.25, 3], "limits.du_max": 0.65}
    played = PlayedTrim(
        SLOW | limits, prepare=lambda p: p.controller.adopt(trained.controller.learned())
    )
    played.follow(300)
    for request in [events.Disarm, events.Arm] * 8:
        played.post(request)
        played.follow(17 if request is events.Disarm else 200)
    sent = np.array(played.sent)
    reference = np.array([figure(0.02 * step) for step in range(1, len(sent) + 1)])
    assert (sent[:, 0] <= np.maximum(1.25, reference[:, 0]) + 1e-12).all()
    assert np.abs(np.diff(sent, axis=0)).max() <= 0.65 * 0.02 + 1e-12


def test_it_waits_for_a_planner_that_still_commands_the_robot_itself():
    played = PlayedTrim(shadow=True)
    played.post(events.OtherCommand, [1.0, 1.0])
    played.refer(0, 0)
    for _ in range(500):
        played.post(events.OtherCommand, [1.0, 1.0])
        played.sample()
    for _ in range(200):
        played.sample()
    assert not played.sent  # the reference from before is void
    assert not played.follow(3)[0].any()


def test_what_was_learned_is_kept_for_the_same_axes_only(trained, tmp_path):
    store = Store(tmp_path / "learned.npz")
    store.save(Policy.of(trained.robot, trained.controller), {})
    again = PlayedTrim(SLOW, prepare=lambda p: store.restore_policy(p.robot, p.controller))
    assert np.abs(again.follow(300)[1][-50:]).max() < 0.005
    swapped = PlayedTrim(SLOW | {"state.joints": ["elbow", "shoulder"]})
    assert "starts afresh" in store.restore_policy(swapped.robot, swapped.controller)


def test_from_file_takes_angles_that_wrap(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(yaml.safe_dump(revised(ARM, SLOW | {"state.wrap": ["shoulder"]})))
    wrapping, plain = from_file(path), ScreamTrim(2, 0.02, limit=0.1, amplitude=0.004)
    plant = Lagging(0.02)

    def wrapped(values):
        return np.array([math.remainder(values[0] + 2, math.tau), values[1]])

    for step in range(300):
        r, y = figure(0.02 * step), plant.y
        v = plain.step(y + np.array([2, 0]), r + np.array([2, 0])) - r - [2, 0]
        np.testing.assert_allclose(wrapping.step(wrapped(y), wrapped(r)) - wrapped(r), v, atol=1e-9)
        plant.advance(r + v)
    np.testing.assert_allclose(wrapping.status().error, plain.status().error, rtol=1e-6)


def test_pauses_in_a_controllers_own_commands_do_not_delay_its_watchdog():
    watchdog = Watchdog(trimmed(), "watchdog")
    for time in (0.0, 1.5, 3.0):
        watchdog.on_command(time, [1.0, 2.0])
        watchdog.on_claim(events.Claim(time, "controller", 1, [1.0, 2.0]))
    assert [watchdog.tick(time) for time in (3.4, 3.55, 3.6)] == [None, None, [1.0, 2.0]]
