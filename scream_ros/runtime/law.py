"""The control law: an exploration, a controller, the passage between the two, or trim."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.config.exploring import make_explorer, unsensed
from scream_ros.control.controller import Controller
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.handover import Handover
from scream_ros.runtime.estimator import Estimate
from scream_ros.runtime.trim_law import RobotTrim


def tune(controller: Controller | RobotTrim, frozen: bool, authority: float | None) -> None:
    controller.frozen = frozen
    if authority is not None:
        controller.authority = authority


class Law:
    """From an estimate to u, both counted from the operating point. Has one of the three laws.

    `TrimCommands` steps `trim` itself, since that needs a reference.
    """

    def __init__(self, robot: Robot, explore: bool) -> None:
        self.explorer: Explorer | None = None
        self.controller: Controller | None = None
        self.trim: RobotTrim | None = None
        if robot.trim:
            self.trim = RobotTrim(robot)
        elif explore:
            self.explorer = make_explorer(robot)
        else:
            self.controller = robot.make_controller()
        self._dt, self._unsensed = robot.dt, unsensed(robot)
        self._handover: Handover | None = None
        self._u: Array | None = None  # the last command of a handover

    @property
    def learner(self) -> Controller | RobotTrim | None:
        """The law that can be tuned, saved and restored."""
        return self.controller or self.trim

    def start(self, u: Array, blend: bool = False) -> None:
        """Begin where the command `u` is in force, and with `blend`, leave it only gradually."""
        if self.explorer:
            self.explorer.gap(applied=u)
        elif self.controller:
            self.controller.start(u)
            self._handover, self._u = Handover(u, self._dt) if blend else None, u

    def act(self, estimate: Estimate, preview: Array | None = None) -> Array:
        """The quick half of a step."""
        x, periods, setpoint, effort = estimate
        law = self.explorer or self.controller
        assert law
        if periods != 1:
            law.gap(periods - 1 if periods else None)
        if isinstance(law, Explorer):
            return law.act(x, setpoint)
        u = law.act(x, setpoint, effort, preview)
        if self._handover:
            assert self._u is not None
            u = self._u = law.limits.clip(self._handover.blend(u), self._u)
        return u

    def learn(self, readings: Sequence[float]) -> None:
        """The slow half, once after each `act`. The state was estimated from `readings`."""
        if self.explorer:
            self.explorer.learn(readings=np.where(self._unsensed, np.nan, readings))
        elif self.controller:
            self.controller.learn(self._u if self._handover else None)
            if self._handover and self._handover.done:
                self._handover = None

    def tune(self, frozen: bool, authority: float | None) -> None:
        if self.learner:
            tune(self.learner, frozen, authority)

    def forget(self) -> None:
        if self.learner:
            self.learner.reset()

    def close(self) -> None:
        if self.explorer:
            self.explorer.close()
