"""What to send. Whether to send it is the state machine's decision."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.runtime.actuators import Actuators
from scream_ros.runtime.design import Design


class Commands:
    """Gives the control law's command, the brake's, or the safe one, as the actuators' values.

    After the estimator has read a sample, call `answer`, send its result, and call `finish`.

    Attributes:
        u: The command that answered the last sample, whoever sent it, less the holding command.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.actuators = design, Actuators(design.robot)
        self.u = np.zeros(design.robot.inputs)
        self._braking, self._shifted = False, bool(design.robot.u0.any())
        self._values: list[float] = []

    def start(self, in_force: Sequence[float] | None, fallback: bool) -> None:
        """Begin from the command in force, else the measured effort, else the robot's state.

        The `fallback` is the brake.
        """
        robot, estimator, law, brake = self.design
        x, _, _, effort = estimator.last
        if in_force is not None:
            u = self._deviation(in_force)
        elif effort is not None:
            u = effort
        else:
            u = brake.continuing(x) if brake else np.zeros(robot.inputs)
        estimator.start(brake.rest(x) if brake else 0 * x, u)
        self._braking = fallback
        if brake and fallback:
            brake.engage(x, u)
        else:
            law.start(u)

    def answer(self) -> list[float]:
        """The quick half of a step."""
        robot, estimator, law, brake = self.design
        if not (brake and self._braking):
            self.u = law.act(estimator.last, estimator.preview)
        elif brake.holds(estimator.last.x):
            self.u = brake.command(estimator.last.x)
        else:
            raise ScreamError("braking did not hold the robot")
        self._values = self.actuators.values(self.u + robot.u0 if self._shifted else self.u)
        return self._values

    def finish(self, row: Sequence[float]) -> None:
        """The slow half."""
        if not self._braking:
            self.design.law.learn(self.design.estimator.readings)
        self._close_period()
        self.actuators.count(self.u + self.design.robot.u0, self._values, row)

    def follow(self, values: Sequence[float]) -> Array:
        """Take another controller's answer to the last sample, so as to be ready to take over."""
        self.u = self._deviation(values)
        self._close_period()
        return self.u

    def safe(self, in_force: Sequence[float] | None, by_brake: bool) -> list[float]:
        """The safe command; empty where the last is to be held, and there is none.

        `by_brake` says that the brake's view of the robot's pose and load can be believed.
        """
        robot, _, _, brake = self.design
        if robot.safety.repeats_last:
            return list(in_force or ())
        if robot.safety.command is not None:
            return self.actuators.values(robot.safety.command)
        return self.actuators.values(robot.u0 + (brake.holding() if brake and by_brake else 0))

    def hand_over(self, design: Design, running: bool) -> None:
        """Go on with another design: if it is `running`, from the last command and gradually."""
        old, self.design = self.design, design
        old.law.close()
        self._shifted = bool(design.robot.u0.any())
        self.u = self.u + old.robot.u0 - design.robot.u0
        design.estimator.carry_on(old.estimator, self.u)
        if running:
            design.law.start(self.u, blend=True)

    def _close_period(self) -> None:
        _, estimator, _, brake = self.design
        estimator.advance(self.u)
        if brake:
            brake.note(estimator.last.x, self.u, estimator.last.periods == 1)

    def _deviation(self, values: Sequence[float]) -> Array:
        robot = self.design.robot
        return robot.to_inputs(np.array(values)) - robot.u0
