"""Attitudes, frames, and the times of messages."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scream_ros.config.file import robot_from_mapping
from scream_ros.runtime.arrival import Arrivals
from scream_ros.runtime.sampler import Sampler

POSE, TWIST = "pose.pose.position", "twist.twist.linear"


def robot(kind, fields, x0=0, **more):
    state = {"topic": "in", "type": kind, "fields": fields, **more.pop("state", {})}
    document = {"dt": 0.02, "state": state, "operating_point": {"state": x0}, **more}
    return robot_from_mapping(document, need_model=False)


def parts(values):
    return Message(**dict(zip("xyzw", values)))


def deviation(robot, message):
    return robot.deviation(np.array(Sampler(robot).state(0, message, 0)[1 : 1 + robot.states]))


def imu(rotation, covariance=0):
    return Message(orientation=parts(rotation.as_quat()), orientation_covariance=[covariance])


@pytest.mark.parametrize("pitch", [0, 0.7, 0.9, math.pi / 2, -math.pi / 2, 2, math.pi])
@pytest.mark.parametrize("yaw", [0, 2.5])
def test_a_tilt_keeps_its_sign_and_size_at_any_mounting_and_heading(pitch, yaw):
    board = robot("sensor_msgs/Imu", ["orientation.pitch"], pitch)
    for tilt in (-0.2, 0, 0.2):
        message = imu(Rotation.from_euler("xyz", [0, pitch + tilt, yaw]))
        assert deviation(board, message) == pytest.approx(tilt, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_all_three_angles_are_those_of_the_robot_that_carries_a_steep_board(seed):
    random = np.random.default_rng(seed)
    mount, tilt = [random.uniform(-3, 3), random.uniform(0.8, 2.3), 0], random.uniform(-1, 1, 3)
    fields = [f"orientation.{name}" for name in ("roll", "pitch", "yaw")]
    attitude = Rotation.from_euler("xyz", tilt) * Rotation.from_euler("xyz", mount)
    found = deviation(robot("sensor_msgs/Imu", fields, mount), imu(attitude))
    np.testing.assert_allclose(found, tilt, atol=1e-9)


def test_a_level_board_may_be_rolled_any_way():
    board = robot("sensor_msgs/Imu", ["orientation.pitch"], 0.1)
    assert deviation(board, imu(Rotation.from_euler("xyz", [math.pi, 0.3, 1]))) == pytest.approx(
        0.2
    )


@pytest.mark.parametrize(
    ("kind", "field", "message", "cause"),
    [
        ("Imu", "orientation.pitch", imu(Rotation.identity(), -1), "orientation_covariance[0]"),
        (
            "Imu",
            "angular_velocity.y",
            Message(angular_velocity=parts([0, 0, 0]), angular_velocity_covariance=[-1]),
            "has no angular_velocity",
        ),
        ("NavSatFix", "altitude", Message(altitude=0, status=Message(status=-1)), "no satellite"),
        ("Range", "range", Message(range=0, min_range=0.1, max_range=4), "outside its min_range"),
    ],
)
def test_a_message_that_says_it_is_no_measurement_is_no_sample(kind, field, message, cause):
    sampler = Sampler(robot(f"sensor_msgs/{kind}", [field]))
    assert sampler.state(0, message, 0) is None and cause in sampler.fault


def odometry(yaw, position, velocity):
    """From a position and a velocity that are both in the world's frame."""
    attitude = Rotation.from_euler("z", yaw)
    return Message(
        pose=Message(pose=Message(position=parts(position), orientation=parts(attitude.as_quat()))),
        twist=Message(twist=Message(linear=parts(attitude.inv().apply(velocity)))),
    )


def hover(frame, **more):
    fields = [f"{POSE}.x", f"{POSE}.y", f"{TWIST}.x", f"{TWIST}.y"]
    return robot("nav_msgs/Odometry", fields, [5, 6, 0, 0], state={"frame": frame}, **more)


@pytest.mark.parametrize("frame", ["world", "body"])
@pytest.mark.parametrize("yaw", [0, math.pi / 2, -2.5])
def test_in_either_frame_the_velocity_is_the_rate_of_the_position(frame, yaw):
    velocity = np.array([0.3, -0.7, 0])
    before, after = (
        deviation(hover(frame), odometry(yaw, [5, 6, 0] + time * velocity, velocity))
        for time in (0, 1)
    )
    np.testing.assert_allclose([before[:2], after[:2]], [[0, 0], before[2:]], atol=1e-12)
    axes = Rotation.from_euler("z", yaw * (frame == "body"))
    np.testing.assert_allclose(axes.apply([*after[2:], 0]), velocity, atol=1e-12)


def test_in_the_bodys_frame_a_setpoint_is_still_a_place_in_the_world():
    setpoint = {"topic": "goal", "type": "geometry_msgs/Point", "fields": ["x", "y", None, None]}
    sampler = Sampler(hover("body", setpoint=setpoint))
    sampler.extra("setpoint", parts([7, 9]), 0)
    for time, yaw in enumerate([1, 2]):
        row = sampler.state(0, odometry(yaw, [7, 9, 0], [0, 0, 0]), time)
        assert row[1:3] == pytest.approx(row[5:7]) and row[1:3] != pytest.approx([7, 9])


@pytest.mark.parametrize(
    ("frame", "yaw", "used"), [(None, 0.3, 1), (None, 1.5, 0), ("mixed", 1.5, 1)]
)
def test_a_mixture_is_used_only_while_its_frames_agree_or_if_the_file_asks(frame, yaw, used):
    sampler = Sampler(hover(frame))
    assert bool(sampler.state(0, odometry(yaw, [0, 0, 0], [0, 0, 0]), 0)) == used
    assert used or "set state.frame" in sampler.fault


def sample(stamps, arrivals, values):
    """The count of periods of each message at 50 Hz, and the sampler."""
    sampler, counts = Sampler(robot("geometry_msgs/PointStamped", ["point.x"])), []
    for stamp, arrival, value in zip(stamps, arrivals, values):
        header = Message(stamp=Message(sec=int(stamp), nanosec=round(stamp % 1 * 1e9)))
        row = sampler.state(0, Message(header=header, point=parts([value])), arrival)
        counts.append(row and row[0])
    return counts, sampler


TIMES = 70.3 + 0.02 * np.arange(300)
LIES = {
    "whole seconds": np.floor(TIMES),
    "tenths": np.floor(10 * TIMES) / 10,
    "milliseconds as seconds": np.round(1e3 * TIMES),
    "milliseconds as nanoseconds": np.floor(TIMES) + 1e-6 * (TIMES % 1),
    "microseconds as nanoseconds": np.floor(TIMES) + 1e-3 * (TIMES % 1),
    "set once": np.full(300, 70.3),
}


@pytest.mark.parametrize("lie", LIES)
def test_stamps_that_lie_give_way_to_arrival_before_the_state_is_stale(lie):
    counts, sampler = sample(LIES[lie], TIMES, np.sin(TIMES))
    assert counts[5:] == [1] * 295 and sampler.stamp_fault.startswith("the stamps on in")


def test_whole_seconds_are_found_out_on_a_robot_that_is_perfectly_still():
    counts, _ = sample(LIES["whole seconds"], TIMES, np.zeros(300))
    assert counts[40:] == [1] * 260


@pytest.mark.parametrize("pace", [0.01, 1, 100])
def test_a_simulator_of_any_pace_and_its_pauses_are_believed(pace):
    stamps = np.concatenate([TIMES[:100], np.full(100, TIMES[99]), TIMES[100:200]])
    counts, sampler = sample(stamps, TIMES / pace, np.sin(stamps))
    assert counts[1:] == [1] * 99 + [None] * 100 + [1] * 100 and not sampler.stamp_fault


def test_stamps_that_come_right_are_used_again():
    stamps = np.where(np.arange(300) < 100, np.floor(TIMES), TIMES + 5)
    assert sample(stamps, TIMES, np.sin(TIMES))[1].stamped


def ages(sent, received, skew=0):
    arrivals = Arrivals(0.1)
    return [
        now - arrivals.date(now, now + 1e6, at + 1e6 + skew, now + 1e6)
        for at, now in zip(sent, received)
    ]


@pytest.mark.parametrize("skew", [0, -40, 40])
def test_a_backlog_has_its_true_age_whatever_the_senders_clock(skew):
    received = np.where((TIMES > 72) & (TIMES < 73.5), 73.5, TIMES)
    np.testing.assert_allclose(ages(TIMES, received, skew)[10:], (received - TIMES)[10:], atol=0.02)


def test_a_sender_whose_clock_is_set_back_does_not_look_late():
    assert max(ages(TIMES - 30 * (TIMES > 72), TIMES)) < 0.03
