"""What our controller would have cost, worked out while another one drives the robot."""

from __future__ import annotations

import math
from copy import deepcopy

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.control.feedback import delay_taps
from scream_ros.errors import ScreamError
from scream_ros.runtime.estimator import Estimate
from scream_ros.runtime.law import tune
from scream_ros.runtime.pacing import RESTART

_RUNAWAY = 1e12  # times the real cost: the simulated robot has fallen


class Comparison:
    """Recovers the disturbance from the robot, and runs a copy of `controller` on the model.

    A wrong model passes for a disturbance, so the saving holds only if the model is right.
    """

    def __init__(self, controller: Controller) -> None:
        self.controller = deepcopy(controller)
        self.controller.start(np.zeros(controller.system.inputs))
        self.steps = 0
        self.theirs = self.ours = 0.0  # total costs
        self._loop = ClosedLoop(self.controller)
        self._taps = delay_taps(controller.delay, math.ceil(controller.delay) + 1)
        self._sent: Array | None = None  # their last commands, newest first
        self._before: Estimate | None = None

    def watch(self, estimate: Estimate, u: Array | None) -> None:
        """Take an estimate, and the command that answered the one before, if that is known."""
        before, self._before = self._before, estimate
        x, periods, _, effort = estimate
        if u is None or before is None or periods == RESTART:
            self._sent = None
            self._loop.restart(x)
            return
        past = np.tile(u, (len(self._taps), 1)) if self._sent is None else self._sent
        self._sent = np.vstack((u, past[:-1]))
        if periods > 1:
            self.controller.gap(periods - 1)
            return
        system, setpoint = self.controller.system, before.setpoint
        acting = self._taps.dot(self._sent) if effort is None else effort
        try:
            _, cost = self._loop.advance(
                x - system.A.dot(before.x) - system.B.dot(acting), setpoint
            )
        except ScreamError:  # a reading too absurd to simulate
            return self._loop.restart(x)
        self.theirs += self.controller.cost(before.x - (0 if setpoint is None else setpoint), u)
        self.ours += cost
        self.steps += 1
        if cost > _RUNAWAY * self.theirs:
            self._loop.restart(x)

    def tune(self, frozen: bool, authority: float | None) -> None:
        tune(self.controller, frozen, authority)

    @property
    def saving(self) -> float | None:
        return 1 - self.ours / self.theirs if self.theirs > 0 else None

    def verdict(self) -> str:
        if self.saving is None:
            return "no cost to compare yet"
        share, seconds = 1 - self.saving, self.steps * self.controller.system.dt
        outcome = f"saved {1 - share:.0%} of" if share <= 1 else f"paid {share:.3g} times"
        return f"if the model is right, we would have {outcome} the cost of {seconds:.0f} s"
