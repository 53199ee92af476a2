"""What our controller would have cost, worked out while another one drives the robot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.control.controller import Controller
from scream_ros.errors import ScreamError
from scream_ros.estimation.disturbance import DisturbanceEstimator
from scream_ros.runtime.contradiction import Contradiction
from scream_ros.runtime.estimator import Estimate
from scream_ros.runtime.law import tune
from scream_ros.runtime.pacing import RESTART

_RUNAWAY = 1e12  # times the real cost: the simulated robot has fallen


class Comparison:
    """Recovers the disturbance from the robot, and runs a copy of `controller` on the model.

    A wrong model passes for a disturbance, so the saving holds only if the model is right.
    """

    def __init__(self, controller: Controller, names: Sequence[str]) -> None:
        self.controller = deepcopy(controller)
        self.controller.start(np.zeros(controller.system.inputs))
        self.steps = 0
        self.theirs = self.ours = 0.0  # total costs
        self._names, self._squares = names, np.zeros(2)  # Σ of the first state's error², likewise
        self._contradiction = Contradiction(controller.feedback)
        self._readings = np.zeros(controller.system.states)
        self._loop = ClosedLoop(self.controller)
        self._disturbance = DisturbanceEstimator(controller.system, controller.delay)
        self._before: Estimate | None = None
        self._known = False  # whether the commands on their way are

    def watch(self, estimate: Estimate, u: Array | None, readings: Sequence[float]) -> None:
        """Take an estimate with its readings, and the command before it, if that is known."""
        read, self._readings = self._readings, np.array(readings)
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
        setpoint, simulated = before.setpoint, self._loop.x[0]
        try:
            _, cost = self._loop.advance(w, setpoint)
        except ScreamError:  # a reading too absurd to simulate
            return self._loop.restart(x)
        wanted = 0 * x if setpoint is None else setpoint
        self.theirs += self.controller.cost(before.x - wanted, u)
        self._squares += (np.array([before.x[0], simulated]) - wanted[0]) ** 2
        hidden = self._readings - x - self.controller.system.A @ (read - before.x)  # by an observer
        if not math.isnan(hidden.sum()):
            self._contradiction.add((w + hidden)[None], (self._readings - read)[None])
        self.ours += cost
        self.steps += 1
        if cost > _RUNAWAY * self.theirs:
            self._loop.restart(x)

    def tune(self, frozen: bool, authority: float | None) -> None:
        tune(self.controller, frozen, authority)

    @property
    def saving(self) -> float | None:
        agree = self._contradiction.position_at_fault(self.theirs) is None
        return 1 - self.ours / self.theirs if self.theirs > 0 and agree else None

    def verdict(self) -> str:
        if (position := self._contradiction.position_at_fault(self.theirs)) is not None:
            name = self._names[position]
            return f"no saving can be stated: the sensors of {name} and of its velocity disagree"
        if self.saving is None:
            return "no cost to compare yet"
        share, seconds = 1 - self.saving, self.steps * self.controller.system.dt
        outcome = f"saved {1 - share:.0%} of" if share <= 1 else f"paid {share:.3g} times"
        theirs, ours = np.sqrt(self._squares / self.steps)
        return (
            f"if the model is right, we would have {outcome} the cost of {seconds:.0f} s, with an "
            f"RMS error in {self._names[0]} of {ours:.3g} in place of {theirs:.3g}"
        )
