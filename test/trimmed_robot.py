"""Robot files for trim, and a robot that lags and sags under its own controller."""

from types import SimpleNamespace as Message

import numpy as np
from played import Played

from scream_ros.config.file import revised, robot_from_mapping
from scream_ros.runtime import events

ARM = {
    "dt": 0.01,
    "state": {"joints": ["shoulder", "elbow"]},
    "setpoint": {"topic": "reference"},
    "trim": {"limit": 0.1},
    "exploration": {"amplitude": 0.004},
}
ODOMETRY = {"state.joints": None, "state.topic": "odom", "state.type": "nav_msgs/Odometry"}
BASE = ODOMETRY | {
    "state.fields": ["twist.twist.linear.x", "twist.twist.angular.z"],
    "setpoint.type": "geometry_msgs/Twist",
    "command.type": "geometry_msgs/TwistStamped",
}


def trimmed(changes=None):
    return robot_from_mapping(revised(ARM, changes or {}))


def figure(time):
    return np.array([1 + 0.3 * np.sin(2 * time), -0.5 + 0.2 * np.sin(3.1 * time)])


class Lagging:
    """Two axes that follow their commands with a lag of 50 ms, and sag by 0.02."""

    def __init__(self, dt):
        self.y, self._share = figure(0), 1 - np.exp(-dt / 0.05)

    def advance(self, command):
        self.y = self.y + self._share * (np.asarray(command) - 0.02 - self.y)


class FollowsFigure:
    """For a robot with a `plant`, that can `stream` a reference and answer a `sample`."""

    def follow(self, steps):
        """Follow the figure, and return each step's correction and error."""
        rows = []
        for _ in range(steps):
            self.steps += 1
            reference = figure(self.steps * self.robot.dt)
            self.stream(reference)
            error = self.plant.y - reference
            rows.append((self.sample() - reference, error))
        return np.array(rows).transpose(1, 0, 2)


class PlayedTrim(FollowsFigure, Played):
    """The runtime on that robot, without ROS."""

    def __init__(self, changes=None, **options):
        super().__init__(trimmed(changes), **options)
        self.plant, self.steps = Lagging(self.robot.dt), 0

    def refer(self, *values):
        self.post(events.Reference, self.time, list(map(float, values)))

    def stream(self, reference):
        self.refer(*reference)

    def sample(self, periods=1):
        self.time += (periods - 1) * self.robot.dt
        stamp = self.time + self.robot.dt
        command = self.step(*self.plant.y, np.nan, np.nan, stamp, periods=periods)
        if command is not None:
            self.plant.advance(command)
        return command


def duration(seconds):
    return Message(sec=int(seconds // 1), nanosec=round(seconds % 1 * 1e9))


def trajectory(points, names=("shoulder", "elbow"), stamp=0.0):
    """A JointTrajectory's likeness. A point is its time, positions, and perhaps derivatives."""
    kinds = ("positions", "velocities", "accelerations")
    return Message(
        header=Message(stamp=duration(stamp)),
        joint_names=list(names),
        points=[
            Message(
                time_from_start=duration(time),
                **{kind: np.array(row, float) for kind, row in zip(kinds, [*rows, [], []])},
            )
            for time, *rows in points
        ],
    )
