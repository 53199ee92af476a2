"""What our controller would have cost, worked out while another one drives the robot."""

from __future__ import annotations

from copy import deepcopy

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.errors import ScreamError
from scream_ros.estimation.disturbance import DisturbanceEstimator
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
        self._disturbance = DisturbanceEstimator(controller.system, controller.delay)
        self._before: Estimate | None = None
        self._known = False  # whether the commands on their way are

    def watch(self, estimate: Estimate, u: Array | None) -> None:
        """Take an estimate, and the command that answered the one before, if that is known."""
        before, self._before = self._before, estimate
        x, periods, _, effort = estimate
        known, self._known = self._known, u is not None and periods != RESTART
        if u is not None:
            if not known:
                self._disturbance.gap(applied=u)
            self._disturbance.advance(u)
        w = self._disturbance.recover(x, effort)
        if u is None or w is None or before is None or periods == RESTART:
            return self._loop.restart(x)
        if periods > 1:
            return self.controller.gap(periods - 1)
        setpoint = before.setpoint
        try:
            _, cost = self._loop.advance(w, setpoint)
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
