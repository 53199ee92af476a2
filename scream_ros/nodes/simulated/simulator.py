"""The simulator node: a robot on the same topics as hardware, in real time or in lock-step."""

import gc
import math
import time

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64MultiArray

from scream_ros.errors import ScreamError
from scream_ros.nodes.process import steady_timer
from scream_ros.nodes.simulated.topics import Topics, look_for_other_robots, refuse_other_robots
from scream_ros.simulation.options import Options
from scream_ros.simulation.score import Score
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

TRUTH_TOPIC = "simulator/truth"
TRUTH_PERIOD = 0.02  # seconds
CHECK = 0.2  # seconds between looks at the graph, at signals and at a lock-step that waits


class SimulatorNode(Node):
    """Publishes a state, and steps under the command that is in force at the end of the period.

    In lock-step the period ends when the state is answered. Either way the robot is held still,
    as by a hand, until the first command.
    """

    def __init__(
        self, world: World | TrackingWorld, options: Options, label: str, alone: bool
    ) -> None:
        super().__init__("simulator")
        self._world, self._score, self._trace = world, Score(world), None
        if options.plot:
            from scream_ros.simulation.figure import make_trace

            self._trace = make_trace(world, options, label)
        self._lockstep, self._dt = options.lockstep, world.robot.dt
        self._steps = round(options.duration / self._dt) if options.duration else math.inf
        self._random = np.random.default_rng(world.seed)
        self._ticks = self._unanswered = self._checks = 0
        self._waiting = self._overdue = self._answered = False
        if not alone:
            look_for_other_robots(self, world.robot)
        self._topics = Topics(self, world, self._on_command)
        self._truth = self.create_publisher(Float64MultiArray, TRUTH_TOPIC, 10)

    def start(self) -> None:
        if self._lockstep:
            if not self._topics.stamped or self._world.scenario.hardware.jitter > self._dt / 2:
                raise ScreamError("lockstep: needs stamped states, and jitter below half a period")
            self._clock_topic = self.create_publisher(Clock, "/clock", 10)
        else:
            self._timer = steady_timer(self, self._dt, self._on_period)
        steady_timer(self, CHECK, self._check)
        self.get_logger().info(
            f"the robot is held until a command comes on {self._topics.commands}"
        )
        if self._world.robot.trim and not self._world.scenario.reference:
            self.get_logger().info("publish a reference, or start with a --scenario such as moves")
        gc.freeze()
        self._start, self._epoch = time.monotonic(), 0 if self._lockstep else time.time_ns()

    def may_exit(self) -> bool:
        return True

    def finish(self) -> None:
        for line in self._score.summary() if self._world.steps else []:
            self.get_logger().info(line)
        if self._unanswered:
            self.get_logger().info(
                f"{self._unanswered} of {self._world.steps} states had no answer in their period"
            )
        if self._trace:
            self._trace.save()

    def _on_command(self) -> None:
        waited, self._waiting = self._waiting, False
        if self._lockstep and waited and self._world.steps:
            self._step_until_waiting()

    def _step_until_waiting(self) -> None:
        while not self._waiting:  # a lost state gets no answer
            self._step()

    def _on_period(self) -> None:
        self._overdue = self._waiting and not self._overdue
        if self._overdue:  # the answer may have come while we were not running
            deadline = 0.0
        else:
            self._unanswered += self._waiting and self._world.steps > 0
            self._step()
            jitter = self._world.scenario.hardware.jitter * self._random.random() / 2
            # After a stall, catch up with the wall clock slowly enough to be answered.
            deadline = self._start + self._dt * (self._ticks + 1) + jitter
            deadline = max(deadline, time.monotonic() + self._dt / 2)
        self._timer.timer_period_ns = max(1, round(1e9 * (deadline - time.monotonic())))
        self._timer.reset()

    def _check(self) -> None:
        refuse_other_robots(self, self._world.robot, own=1)
        if topic := self._topics.give_way():
            self.get_logger().info(f"another node publishes {topic}, so our own planner stops")
        if self._lockstep and not self._world.steps:
            self._get_in_step()

    def _get_in_step(self) -> None:
        """Run the clock first, and repeat the first state seldom: two answers would break step.

        Trim answers both its first reference and its first state, so those get time to arrive.
        """
        if self._topics.command is None:
            self._checks += self.count_publishers(self._topics.commands) > 0
            self._publish(state=self._checks % 10 == 4)
        elif self._answered:
            self._step_until_waiting()
        else:
            self._answered = True

    def _step(self) -> None:
        world, command = self._world, self._topics.command
        if command is not None:
            world.advance(command)
            if self._trace:
                self._trace.add()
            if line := self._score.line():
                self.get_logger().info(line)
            if world.steps >= self._steps or world.diverged:
                raise SystemExit(int(world.left_envelope is not None or world.diverged))
        self._waiting = False
        self._publish(state=self._random.random() >= world.scenario.hardware.loss)

    def _publish(self, state: bool) -> None:
        world = self._world
        self._ticks += 1
        now = self._epoch + round(1e9 * self._dt * self._ticks)
        if self._lockstep:
            self._clock_topic.publish(Clock(clock=Time(nanoseconds=now).to_msg()))
        if state:
            self._waiting = True
            self._topics.publish(now)
        if (
            self._ticks % math.ceil(TRUTH_PERIOD / self._dt) == 0
            and self._truth.get_subscription_count()
        ):
            self._truth.publish(Float64MultiArray(data=world.truth().tolist()))
