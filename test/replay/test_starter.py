"""`inspect --out` proposes trim where a state follows a reference, and only there."""

import numpy as np
import pytest
from bag_making import WALL, floats, header, joint_state, make, write
from scipy.signal import lfilter

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot

DT, LAG = 0.02, 0.06
T = DT * np.arange(600)
STAMPS = [round(1e9 * t) + 1 for t in T]
R = np.column_stack([0.5 * np.sin(T), 1 + 0.3 * np.sin(1.7 * T), np.full(len(T), -0.7)])
Y = R[0] + lfilter([0, DT / LAG], [1, DT / LAG - 1], R - R[0], axis=0)
NAMES = ["a", "b", "c"]


def stream(topic, message, values, every=1):
    return [(topic, WALL + s, message(s, v)) for s, v in list(zip(STAMPS, values))[::every]]


def joints(stamp, y):
    """In another order than the reference's, and with a joint that it does not command."""
    return joint_state(stamp, [0.04, *y[::-1]], names=["finger", *NAMES[::-1]])


def array(stamp, r):
    return floats(r)


def twist(stamp, r):
    linear, angular = (make("geometry_msgs/Vector3", *v) for v in ([r[0], 0, 0], [0, 0, r[1]]))
    return make("geometry_msgs/Twist", linear, angular)


def pose(stamp, r):
    place = make("geometry_msgs/Point", *r), make("geometry_msgs/Quaternion", 0, 0, 0, 1)
    return make("geometry_msgs/PoseStamped", header(stamp), make("geometry_msgs/Pose", *place))


def odometry(stamp, y):
    place = make("geometry_msgs/PoseWithCovariance", pose(stamp, [0, 0, 0]).pose, np.zeros(36))
    speed = make("geometry_msgs/TwistWithCovariance", twist(stamp, y), np.zeros(36))
    return make("nav_msgs/Odometry", header(stamp), "base_link", place, speed)


def trajectory(stamp, rows):
    def point(step):
        due = make("builtin_interfaces/Duration", *divmod(STAMPS[step], 10**9))
        return make("trajectory_msgs/JointTrajectoryPoint", rows[step], *np.zeros((3, 0)), due)

    points = [point(step) for step in range(0, len(rows), 20)]
    return make("trajectory_msgs/JointTrajectory", header(0), NAMES, points)


@pytest.fixture
def propose(tmp_path):
    def run(*streams, options=()):
        messages = sorted((entry for each in streams for entry in each), key=lambda m: m[1])
        bag, out = write(tmp_path / "bag", messages), tmp_path / "robot.yaml"
        failed = main(["inspect", str(bag), "--out", str(out), *options])
        return None if failed else load_robot(out, need_model=False)

    return run


@pytest.mark.parametrize(
    "reference",
    [
        stream("/forward_position_controller/commands", array, R),
        stream("/joint_commands", lambda s, r: joint_state(s, r, names=NAMES), R, every=5),
        stream("/arm_controller/joint_trajectory", trajectory, [R]),
    ],
    ids=["array", "JointState", "JointTrajectory"],
)
def test_an_arm_that_follows_gets_trim_in_the_references_order(propose, reference):
    robot = propose(stream("/joint_states", joints, Y), reference)
    assert robot.trim.joints == tuple(NAMES) and not robot.trim.speeds and robot.dt == DT
    assert f"/{robot.setpoint.topic}" == reference[0][0]
    assert robot.command.type == robot.setpoint.type and robot.unfit_to_arm() is None
    # A lag leaves an error of its length times the speed.
    assert robot.trim.limit[:2] == pytest.approx(2 * LAG * np.array([0.5, 0.51]), rel=0.15)


def test_large_jumps_of_the_reference_do_not_allow_large_corrections(propose):
    jumps = np.sign(R - R[0])
    arm = stream("/joint_states", joints, np.roll(jumps, 20, axis=0))
    assert propose(arm, stream("/commands", array, jumps)).trim.limit.max() == 0.1


def test_wheels_that_follow_speeds_stop_at_zero(propose):
    def wheels(stamp, y):
        return joint_state(stamp, [stamp / 1e9] * 3, y, NAMES)

    robot = propose(stream("/joint_states", wheels, Y), stream("/commands", array, R))
    assert robot.sources[0].fields == ("a.velocity", "b.velocity", "c.velocity")
    assert robot.safety.command.tolist() == [0, 0, 0]


def test_a_base_is_trimmed_at_the_last_stage_before_its_driver(propose):
    robot = propose(
        stream("/diff_drive_controller/odom", odometry, Y),
        stream("/cmd_vel_nav", twist, R[10:], every=3),
        stream("/cmd_vel", twist, R, every=3),
    )
    assert robot.setpoint.topic == "cmd_vel" and robot.command.fields == ("linear.x", "angular.z")
    assert robot.trim.speeds and robot.trim.averaged == 10


def test_a_vehicle_that_follows_poses(propose):
    robot = propose(stream("/local/pose", pose, Y), stream("/setpoint_position/local", pose, R))
    assert robot.command.fields == robot.sources[0].fields and len(robot.command.fields) == 3


@pytest.mark.parametrize(
    "other",
    [
        stream("/commands", array, 40 * (R - Y)),
        stream("/commands", array, 3 * R),
        stream("/commands", array, 0 * R + R.mean(axis=0)),
        stream("/joint_states_raw", joints, R),
    ],
    ids=["efforts", "other units", "constant", "a second sensor"],
)
def test_what_is_no_reference_gets_a_file_for_a_model(propose, other):
    assert propose(stream("/joint_states", joints, Y), other).trim is None


def test_a_turtlebot_that_runs_into_a_wall_still_follows(shared_data, tmp_path):
    bag, out = shared_data / "bags" / "tb3_gazebo_sqlite", tmp_path / "robot.yaml"
    assert main(["inspect", str(bag), "--out", str(out)]) == 0
    assert load_robot(out).trim.limit.tolist() == [0.15, 0.2]  # half of its two speeds


def test_the_mode_can_be_chosen(propose):
    streams = stream("/joint_states", joints, Y), stream("/commands", array, R)
    assert propose(*streams, options=["--mode=model"]).trim is None


def test_trim_is_refused_where_nothing_is_followed(propose, capsys):
    assert propose(stream("/joint_states", joints, Y), options=["--mode=trim"]) is None
    assert "no state in the bag follows a reference" in capsys.readouterr().err
