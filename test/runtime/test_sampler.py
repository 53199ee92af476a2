"""Messages here are plain objects, as a bag's are."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from live_robot import JOINTS, cart_pole
from scipy.spatial.transform import Rotation

from scream_ros.runtime.attitude import angle
from scream_ros.runtime.pacing import RESTART, Pacer
from scream_ros.runtime.sampler import Sampler


def header(time):
    return Message(stamp=Message(sec=int(time), nanosec=round(time % 1 * 1e9)))


def joints(time, names=JOINTS, position=(1, 2), velocity=(3, 4), effort=()):
    return Message(
        header=header(time), name=names, position=position, velocity=velocity, effort=effort
    )


def paced(times):
    pacer = Pacer(0.01, 0.1)
    return [pacer.periods(time) for time in times]


@pytest.mark.parametrize("seed", range(5))
def test_jitter_of_a_quarter_period_either_way_is_no_gap(seed):
    times = 0.01 * (np.arange(5000) + np.random.default_rng(seed).uniform(-0.25, 0.25, 5000))
    assert paced(times)[1:] == [1] * 4999


@pytest.mark.parametrize("rate", [85, 99, 101])
def test_a_drifting_clock_is_followed(rate):
    assert set(paced(np.arange(5000) / rate)[1:]) == {1}


@pytest.mark.parametrize("rate", [150, 200, 333, 1000])
def test_fast_states_are_thinned_to_the_period(rate):
    periods = [count for count in paced(np.arange(10 * rate) / rate) if count is not None]
    assert abs(len(periods) - 1000) <= 1 and set(periods[1:]) == {1}


def test_losses_jumps_and_repeats_are_told_apart():
    assert paced([1, 1.01, 1.04, 1.05, 1.05, 0.5, 0.51, 9]) == [
        RESTART,
        1,
        3,
        1,
        None,
        RESTART,
        1,
        RESTART,
    ]


def test_joints_go_by_name_in_every_message():
    sampler = Sampler(cart_pole())
    assert sampler.state(0, joints(1), 0)[1:] == [1, 2, 3, 4]
    shuffled = joints(1.01, ["pole", "lamp", "cart"], np.array([6, 0, 5]), np.array([8, 0, 7]))
    assert sampler.state(0, shuffled, 0) == [1, 5, 6, 7, 8]


@pytest.mark.parametrize("velocity", [(), (math.nan, math.nan), (1,)])
def test_velocities_may_be_missing(velocity):
    sampler = Sampler(cart_pole())
    assert np.isnan(sampler.state(0, joints(1, velocity=velocity), 0)[3:]).all()


@pytest.mark.parametrize("position", [(), (math.nan, 0), (0, math.inf), (1e300, 0)])
def test_a_bad_sample_is_skipped_and_leaves_a_gap(position):
    sampler = Sampler(cart_pole())
    sampler.state(0, joints(1), 0)
    assert not sampler.state(0, joints(1.01, position=position), 0) and sampler.bad == 1
    assert sampler.state(0, joints(1.02), 0)[0] == 2 and sampler.bad == 0


def half(sampler, name, step):
    time = 1 + step / 100
    return sampler.state(0, joints(time, [name], [step], [0]), time)


def test_two_publishers_are_merged_and_fall_back_in_step_after_a_loss():
    sampler, samples = Sampler(cart_pole()), []
    for step in range(6):
        for name in ["cart", "lamp", "pole"]:
            if (name, step) != ("cart", 2) and (row := half(sampler, name, step)):
                samples.append(row[1:3])
    assert samples == [[step, step] for step in (0, 1, 3, 4, 5)]


def test_a_slow_part_is_held_until_it_is_stale():
    sampler, steps = Sampler(cart_pole()), []
    for step in range(100):
        due = step % 4 == 0 and step <= 60 and half(sampler, "cart", step)
        if half(sampler, "pole", step) or due:
            steps.append(step)
    assert set(range(20, 70)) <= set(steps) and max(steps) <= 70
    assert sampler.absent(2.0) == ["cart.position", "cart.velocity"]


def test_zero_stamps_give_way_to_arrival_time():
    sampler = Sampler(cart_pole())
    rows = [sampler.state(0, joints(0), now) for now in (5, 5.001, 5.01)]
    assert [row and row[0] for row in rows] == [RESTART, None, 1] and not sampler.stamped


def test_a_speed_setpoint_expires_and_a_bad_one_is_ignored():
    fields = [None, None, "linear.x", None]
    robot = cart_pole({"setpoint": {"topic": "v", "type": "geometry_msgs/Twist", "fields": fields}})
    sampler = Sampler(robot)
    assert sampler.extra("setpoint", Message(linear=Message(x=2)), 0)
    assert not sampler.extra("setpoint", Message(linear=Message(x=math.nan)), 0)
    assert sampler.state(0, joints(1), 0.4)[sampler.layout.setpoint][2] == 2
    assert np.isnan(sampler.state(0, joints(2), 0.6)[sampler.layout.setpoint]).all()


def test_quaternions_match_scipy():
    for quaternion in np.random.default_rng(0).normal(size=(50, 4)):
        message = Message(**dict(zip("xyzw", quaternion)))
        found = [angle(message, name) for name in ("roll", "pitch", "yaw")]
        np.testing.assert_allclose(found, Rotation.from_quat(quaternion).as_euler("xyz"), atol=1e-9)
    assert math.isnan(angle(Message(x=0, y=0, z=0, w=0), "yaw"))
