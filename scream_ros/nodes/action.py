"""The `follow_joint_trajectory` action, through which MoveIt gives trim its reference."""

from __future__ import annotations

import math
import time
from importlib.util import find_spec
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.nodes.wiring import Wiring
from scream_ros.runtime import events
from scream_ros.runtime.goal import Code, Goal, Outcome
from scream_ros.runtime.writer import message_class

NAME = "~/follow_joint_trajectory"
FEEDBACK_PERIOD = 0.05  # seconds


def is_served(robot: Robot) -> bool:
    joints = robot.trim and robot.trim.joints and not robot.trim.speeds
    return bool(joints and find_spec("control_msgs"))


class Action:
    """One goal at a time; a new one takes the place of the last.

    Attributes:
        ending: The number of goals whose result the executor has yet to send.
    """

    def __init__(self, wiring: Wiring) -> None:
        from rclpy.action import ActionServer  # an action's own messages are needed only here

        self._wiring, self._node = wiring, wiring.node
        self._type = message_class("control_msgs/action/FollowJointTrajectory", "action")
        self.goal: Goal | None = None
        self._handle: Any = None
        self._offered: Goal | None = None
        self._outcomes: dict[bytes, Future] = {}
        self._fed_back, self.ending = -math.inf, 0
        self.server = ActionServer(
            self._node,
            self._type,
            NAME,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._on_request,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
        )
        wiring.after_sample.append(self._judge)

    def tick(self, now: float) -> None:
        if self.goal and (outcome := self.goal.interruption(now)):
            self._end(outcome)
        if self.goal and now - self._fed_back >= FEEDBACK_PERIOD:
            self._fed_back = now
            self._handle.publish_feedback(self._feedback(self.goal))

    def close(self) -> None:
        self.server.destroy()

    def _on_request(self, request: Any) -> Any:
        from rclpy.action import GoalResponse

        wiring = self._wiring
        try:
            self._offered = Goal(wiring.runtime, request, time.monotonic(), wiring.ros_time())
        except ScreamError as error:
            self._node.get_logger().error(f"refused a goal: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _on_accepted(self, handle: Any) -> None:
        assert self._offered
        if self.goal:
            self._end(Outcome(Code.INVALID_GOAL, "interrupted: a new goal has taken its place"))
        self.goal, self._handle = self._offered, handle
        self._outcomes[bytes(handle.goal_id.uuid)] = Future(executor=self._node.executor)
        self._wiring.post(self.goal.trajectory)
        handle.execute()

    def _on_cancel(self, handle: Any) -> Any:
        from rclpy.action import CancelResponse

        if self.goal and handle is self._handle:
            self._wiring.post(events.Trajectory(time.monotonic()))
            self._end(Outcome(Code.SUCCESSFUL, "cancelled"))
        return CancelResponse.ACCEPT

    def _judge(self, now: float) -> None:
        if self.goal and (outcome := self.goal.judge(now)):
            if outcome.code in (Code.PATH_TOLERANCE_VIOLATED, Code.GOAL_TOLERANCE_VIOLATED):
                # Something may be in the way, so the robot is to stay where it is.
                self._wiring.post(events.Reference(now, now, self.goal.positions[1].tolist()))
            self._end(outcome)

    def _end(self, outcome: Outcome) -> None:
        if outcome.code:
            self._node.get_logger().warning(f"the goal is aborted: {outcome.text}")
        self.goal, self.ending = None, self.ending + 1
        self._outcomes[bytes(self._handle.goal_id.uuid)].set_result(outcome)

    async def _execute(self, handle: Any) -> Any:
        key = bytes(handle.goal_id.uuid)
        outcome = await self._outcomes[key]
        del self._outcomes[key]
        self.ending -= 1
        if handle.is_cancel_requested:
            handle.canceled()
        elif outcome.code:
            handle.abort()
        else:
            handle.succeed()
        return self._type.Result(error_code=int(outcome.code), error_string=outcome.text)

    def _feedback(self, goal: Goal) -> Any:
        trim, (desired, actual) = self._wiring.robot.trim, goal.positions
        assert trim
        feedback = self._type.Feedback(joint_names=trim.joints)
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        feedback.desired.positions, feedback.actual.positions = desired.tolist(), actual.tolist()
        feedback.error.positions = (desired - actual).tolist()
        return feedback
