"""Trim in the node, over real DDS."""

import math
import signal

import numpy as np
import pytest
from live_robot import LiveRobot, values_of
from trimmed_robot import ARM, BASE, ODOMETRY, FollowsFigure, Lagging, figure

from scream_ros.runtime.fields import Reader
from scream_ros.runtime.writer import message_class

JOINTS = ARM["state"]["joints"]
PATIENT = {"setpoint.stale_after": 1000}
TRAJECTORIES = {"setpoint.type": "trajectory_msgs/JointTrajectory"}


class LiveTrim(FollowsFigure, LiveRobot):
    def __init__(self, ros, changes=None, **parameters):
        super().__init__(ros, changes, base=ARM, start=False)
        self.kind, self.plant = message_class(self.robot.setpoint.type), Lagging(self.robot.dt)
        self.references = ros.publisher(self.kind, "/reference")
        self.start(**parameters)

    def connect(self):
        super().connect()
        self.ros.until(lambda: self.references.get_subscription_count() > 1)  # reliably too

    def refer(self, message):
        """Return when the node has it, so that it reads it before the next state."""
        from rclpy.duration import Duration

        self.references.publish(message)
        assert self.references.wait_for_all_acked(Duration(seconds=60))

    def answer(self, message):
        self.exchange(message)
        return self.commands[-1]

    def sample(self):
        answer = self.answer(self.message(self.plant.y, names=JOINTS))
        command = Reader(self.robot.command).vector(answer)
        self.plant.advance(command)
        return command

    def stream(self, reference):
        self.references.publish(self.kind(data=reference.tolist()))


def joint_trajectory(*points):
    """Each point is a time and the positions, which are sent in the reverse order."""
    from rclpy.duration import Duration
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    return JointTrajectory(
        joint_names=JOINTS[::-1],
        points=[
            JointTrajectoryPoint(
                positions=positions[::-1].tolist(),
                velocities=[0.0, 0.0],
                time_from_start=Duration(seconds=time).to_msg(),
            )
            for time, positions in points
        ],
    )


def verified(ros, folder):
    child = ros.start("replay", folder, "--verify")
    return ros.finish(child) == 0 and "The largest difference is 0." in child.output


def test_it_passes_through_is_armed_learns_and_explores_only_once(ros):
    kept = {"dt": 0.05, "controller.learned_state": "learned.npz"}
    arm = LiveTrim(ros, PATIENT | kept, shadow=True, record=ros.folder / "first")
    arm.send(arm.message(arm.plant.y, names=JOINTS))
    assert "no reference has come yet" in arm.diagnosed("no reference").message and not arm.commands
    v, untrimmed = arm.follow(60)
    assert not v.any() and values_of(arm.diagnosed("passing through"))["mode"] == "shadow"
    assert arm.ask("arm").success
    v, error = arm.follow(600)
    assert np.abs(v).max() <= 0.1 and error[-60:].std() < 0.2 * untrimmed.std()
    assert "RMS error" in arm.values()["axis elbow"]
    assert arm.ask("disarm").success
    v = np.vstack([v[-1:], arm.follow(20)[0]])
    assert np.abs(np.diff(v, axis=0)).max() < 0.011 and not v[-5:].any()
    arm.child.signal(signal.SIGINT)
    assert ros.finish(arm.child) == 0 and verified(ros, ros.folder / "first")

    ros.until(lambda: not arm.references.get_subscription_count())
    arm.start()
    assert "starts from the learned state" in arm.child.output
    assert arm.follow(140)[1][-40:].std() < 0.2 * untrimmed.std()


def test_a_trajectory_is_followed_with_its_preview_and_its_recording_repeats(ros):
    arm = LiveTrim(ros, TRAJECTORIES | {"dt": 0.05}, record=ros.folder / "bag")
    points = [(time, figure(time)) for time in range(1, 31)]
    arm.refer(joint_trajectory(*points))
    errors = []
    for step in range(1, 601):
        errors += [arm.plant.y - figure(step / 20)] * (step % 20 == 0)
        arm.sample()
    untrimmed = np.abs(errors[:3]).max()
    assert np.abs(errors[-6:-2]).max() < 0.05 * untrimmed
    assert np.abs(errors[-2:]).max() < 0.5 * untrimmed  # the path ends in a sudden stop
    arm.refer(joint_trajectory(points[1], points[0]))
    assert arm.diagnosed("time_from_start does not rise")
    arm.child.signal(signal.SIGINT)
    assert ros.finish(arm.child) == 0 and verified(ros, ros.folder / "bag")


def test_a_twist_passes_whole_without_states_and_then_goes_stale(ros):
    base = LiveTrim(ros, BASE | {"safety.stale_after": 0.1})
    twist = base.kind()
    twist.linear.x, twist.linear.y = 0.3, 0.1

    def last():
        linear = base.commands[-1].twist.linear if base.commands else None
        return linear and (linear.x, linear.y)

    timer = ros.node.create_timer(0.05, lambda: base.references.publish(twist))
    ros.until(lambda: last() == (0.3, 0.1))
    ros.node.destroy_timer(timer)
    ros.until(lambda: last() == (0, 0))
    assert base.diagnosed("safe command: no reference for 0.5 s")


def test_a_pose_keeps_its_frame_and_attitude_also_under_the_watchdog(ros):
    from nav_msgs.msg import Odometry

    poses = {f"{key}.type": "geometry_msgs/PoseStamped" for key in ("setpoint", "command")}
    fields = {"state.fields": ["pose.pose.position.z", "pose.pose.orientation.yaw"]}
    drone = LiveTrim(ros, ODOMETRY | poses | fields | {"safety.watchdog_after": 2}, shadow=True)
    ros.start("watchdog", config=drone.path)
    drone.until_guarded()
    wanted = drone.kind()
    wanted.header.frame_id, wanted.pose.position.x, wanted.pose.position.z = "map", 4.0, 2.0
    q = wanted.pose.orientation
    q.x, q.y, q.z, q.w = (np.array([0.1, 0.2, 0.9, 0.3]) / math.sqrt(0.95)).tolist()
    drone.refer(wanted)
    passed = drone.answer(drone.stamp(Odometry()))
    drone.values()
    drone.child.kill()
    drone.commands.clear()
    ros.until(lambda: drone.commands)
    for command in (passed, drone.commands[-1]):
        got = command.pose.orientation
        assert command.header.frame_id == "map" and command.pose.position == wanted.pose.position
        assert [got.x, got.y, got.z, got.w] == pytest.approx([q.x, q.y, q.z, q.w])


def test_joint_states_are_matched_by_name_and_a_rival_is_not_fought(ros):
    from std_msgs.msg import Float64MultiArray

    arm = LiveTrim(ros, {"setpoint.type": "sensor_msgs/JointState"}, shadow=True)
    arm.refer(arm.kind(name=["elbow", "gripper", "shoulder"], position=[2.0, 9.0, 1.0]))
    assert arm.sample().tolist() == [1, 2]
    arm.refer(arm.kind(name=["elbow"], position=[3.0]))
    assert arm.sample().tolist() == [1, 3]
    rival = ros.publisher(Float64MultiArray, "/commands")
    timer = ros.node.create_timer(0.01, lambda: rival.publish(Float64MultiArray(data=[5.0, 5.0])))
    ros.until(lambda: arm.commands[-1].data[0] == 5)
    arm.diagnosed(lambda status: values_of(status)["activity"] == "shadow")
    arm.commands.clear()
    arm.refer(arm.kind(name=JOINTS, position=[0.0, 0.0]))
    arm.send(arm.message(arm.plant.y, names=JOINTS))
    arm.values()
    assert {command.data[0] for command in arm.commands} == {5}
    ros.node.destroy_timer(timer)
    assert arm.ask("disarm").success
    ros.spin(1.1)
    arm.refer(arm.kind(name=JOINTS, position=[4.0, 4.0]))
    assert arm.sample().tolist() == [4, 4]


def test_goals_succeed_are_cancelled_replaced_and_aborted(ros):
    action = pytest.importorskip("control_msgs.action").FollowJointTrajectory
    from action_msgs.msg import GoalStatus
    from control_msgs.msg import JointTolerance
    from rclpy.action import ActionClient

    arm, feedback = LiveTrim(ros, shadow=True), []
    client = ActionClient(ros.node, action, "/controller/follow_joint_trajectory")
    ros.until(client.server_is_ready)

    def done(future):
        ros.until(future.done)
        return future.result()

    def ask(time, positions, **tolerances):
        goal = action.Goal(trajectory=joint_trajectory((time, positions)), **tolerances)
        return done(client.send_goal_async(goal, feedback.append))

    def ending(handle, steps):
        commands = [arm.sample() for _ in range(steps)]
        answer = done(handle.get_result_async())
        return answer.status, answer.result.error_code, commands[-1]

    there = figure(0) + 0.5
    handle = ask(0.5, there)
    ros.until(lambda: feedback)
    status, code, command = ending(handle, 51)
    assert (status, code) == (GoalStatus.STATUS_SUCCEEDED, 0) and command == pytest.approx(there)
    assert feedback[0].feedback.joint_names == JOINTS

    replaced, cancelled = ask(5, figure(0)), ask(1, there + 1)
    assert ending(replaced, 50)[:2] == (GoalStatus.STATUS_ABORTED, action.Result.INVALID_GOAL)
    done(cancelled.cancel_goal_async())
    status, _, command = ending(cancelled, 20)
    assert status == GoalStatus.STATUS_CANCELED and command == pytest.approx(there + 0.5)

    tight = ask(0.5, figure(0), path_tolerance=[JointTolerance(name="elbow", position=0.05)])
    _, code, command = ending(tight, 60)
    assert code == action.Result.PATH_TOLERANCE_VIOLATED and (command > there).all()
    assert not ask(1, there, goal_tolerance=[JointTolerance(name="wrist", position=0.1)]).accepted

    unfinished = ask(5, there).get_result_async()
    ros.spin(0.5)
    arm.child.signal(signal.SIGINT)
    assert done(unfinished).status == GoalStatus.STATUS_ABORTED and ros.finish(arm.child) == 0
    client.destroy()
