"""OGD.Control, Ader.Control and Scream.Control as the paper states them, for study.

They have no supervisor. On a robot, use `ScreamControl`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.control.controller import Controller, Status
from scream_ros.control.costs import Cost
from scream_ros.control.learned import Learned
from scream_ros.control.rollout import Rollout
from scream_ros.control.stability import PaperTuning
from scream_ros.control.system import LinearSystem
from scream_ros.control.truncated import TruncatedLoss
from scream_ros.errors import ScreamError
from scream_ros.learning import OGD, Ader, Learner, Problem, Scream

PAPER_CONTROLLERS: dict[str, Callable[[Problem], Learner]] = {
    "OGD.Control": OGD,
    "Ader.Control": Ader,
    "Scream.Control": Scream,
}


class PaperControl(Controller):
    """u_t = −K x_t + Σ M^[i] w_{t−i}, with M learned on the truncated loss.

    That loss is the cost of the state and command which M would have reached from rest, over
    the last h disturbances. `name` picks the learner. The options are those of `Controller`.
    """

    state = (*Controller.state, "learner", "_past")

    def __init__(
        self,
        name: str,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        tuning: PaperTuning,
        **options: Any,
    ) -> None:
        if name not in PAPER_CONTROLLERS:
            raise ScreamError(f"name: expected one of {', '.join(PAPER_CONTROLLERS)}, got '{name}'")
        super().__init__(system, Q, R, **options)
        self.name, self.tuning = name, tuning
        self.problem = tuning.problem(system, self.K, self.cost)
        H, h, n = tuning.H, tuning.h, system.states
        rollout = Rollout(self.feedback, h + 1)  # its last step is the present
        self._loss = TruncatedLoss(rollout, system.inputs, H * n)
        self._present = slice(rollout.end - rollout.width, rollout.end)
        self._from_v = rollout.from_v[:, self._present].copy()
        self._from_w = rollout.from_w[: h * n, self._present].copy()
        # For each step of the rollout, the rows of `_past` that the policy sees, newest first.
        self._seen = np.arange(h + 1)[:, None] + np.arange(H)[::-1]
        self._past = np.zeros((h + H, n))  # disturbances, oldest first
        self._forget()

    @property
    def policy(self) -> Array:
        """M, of shape (H, inputs, states)."""
        return self.learner.decision.reshape(self.tuning.H, self.system.inputs, -1)

    def status(self) -> Status:
        return replace(super().status(), weights=self.learner.weights.copy())

    def learned(self) -> Learned:
        return self.learner.snapshot()

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.learner.restore(learned)

    def _gain(self) -> Array:
        """Return [M^[1] … M^[H]]ᵀ."""
        return self.policy.swapaxes(1, 2).reshape(-1, self.system.inputs)

    def _propose(self) -> Array:
        self._past[:-1], self._past[-1] = self._past[1:], self._w
        return self._past[self._seen[-1]].ravel().dot(self._gain())

    def _update(self, cost: Cost) -> None:
        if self.frozen:
            return
        H, n, m = self.tuning.H, self.system.states, self.system.inputs
        history = self._past[self._seen].reshape(-1, H * n)
        v, w = history.dot(self._gain()).ravel(), self._past[H:].ravel()
        reached = v.dot(self._from_v) + w.dot(self._from_w)
        slopes = np.zeros((1, self._present.stop))
        slopes[0, self._present] = np.concatenate(cost.gradient(reached[:n], reached[n:]))
        gradient = self._loss.gradients(slopes, history)
        self.learner.update(gradient.reshape(m, H, n).swapaxes(0, 1).ravel())

    def _interrupt(self, missed: int | None) -> None:
        self._past = np.zeros_like(self._past)

    def _forget(self) -> None:
        self.learner = PAPER_CONTROLLERS[self.name](self.problem)
