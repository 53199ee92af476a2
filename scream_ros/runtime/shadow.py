"""What our controller would have cost, worked out while another one drives the robot."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.control.feedback import delay_taps
from scream_ros.runtime.pacing import RESTART
from scream_ros.runtime.senses import Senses

_RUNAWAY = 1e12  # times the real cost: the simulated robot has fallen


class Shadow:
    """Recovers the disturbance from the robot, and runs `controller` on the model under it.

    A wrong model passes for a disturbance, so the saving holds only if the model is right.
    """

    def __init__(self, senses: Senses, controller: Controller) -> None:
        self.senses, self.controller = senses, controller
        self.steps = 0
        self.theirs = self.ours = 0.0  # total costs
        self.u = np.zeros(senses.robot.inputs)  # their last command
        self._loop = ClosedLoop(controller)
        self._taps = delay_taps(controller.delay, math.ceil(controller.delay) + 1)
        self._sent: Array | None = None  # their last commands, newest first
        senses.lapsed = True

    def answer(self, command: Array | None) -> Array:
        """Finish the last sample, which the other controller answered with this command."""
        robot = self.senses.robot
        self.u = np.zeros(robot.inputs) if command is None else robot.to_inputs(command) - robot.u0
        if not self.senses.lapsed:
            self.senses.observer.advance(self.u)
        return self.u

    def watch(self, row: Sequence[float], command: Array | None) -> None:
        """Take a sample, and the actuators' command that answered the one before, if known."""
        senses, robot = self.senses, self.senses.robot
        before, setpoint = senses.x, senses.setpoint
        u = self.answer(command)
        senses.read(row)
        if command is None or senses.periods == RESTART:
            self._sent = None
            self._loop.restart(senses.x)
            return
        past = np.tile(u, (len(self._taps), 1)) if self._sent is None else self._sent
        self._sent = np.vstack((u, past[:-1]))
        if senses.periods > 1:
            self.controller.gap(senses.periods - 1)
            return
        acting = self._taps.dot(self._sent) if senses.effort is None else senses.effort
        w = senses.x - robot.system.A.dot(before) - robot.system.B.dot(acting)
        cost = self._loop.advance(w, setpoint)[1]
        self.theirs += self.controller.cost(before if setpoint is None else before - setpoint, u)
        self.ours += cost
        self.steps += 1
        if cost > _RUNAWAY * self.theirs:
            self._loop.restart(senses.x)

    @property
    def saving(self) -> float | None:
        return 1 - self.ours / self.theirs if self.theirs > 0 else None

    def verdict(self) -> str:
        if self.saving is None:
            return "no cost to compare yet"
        share, seconds = 1 - self.saving, self.steps * self.senses.robot.dt
        outcome = f"saved {1 - share:.0%} of" if share <= 1 else f"paid {share:.3g} times"
        return f"if the model is right, we would have {outcome} the cost of {seconds:.0f} s"
