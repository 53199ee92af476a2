"""The paper's disturbance-action policy, learned on its truncated loss."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.compensation.compensator import Compensator
from scream_ros.compensation.truncated import TruncatedLoss
from scream_ros.learned import Learned
from scream_ros.learning import Learner
from scream_ros.models.feedback import Feedback
from scream_ros.models.period import Period
from scream_ros.models.rollout import Rollout


class PaperCompensator(Compensator):
    """v_t = Σ M^[i] w_{t−i} over the last H disturbances.

    The loss is the cost of the state and command which M would have reached from rest, over the
    last h disturbances. `make_learner` gives the online learner of M.
    """

    state = ("learner", "_past")

    def __init__(
        self, feedback: Feedback, make_learner: Callable[[], Learner], H: int, h: int
    ) -> None:
        super().__init__(feedback)
        self._make_learner, self._H, n = make_learner, H, feedback.system.states
        rollout = Rollout(feedback, h + 1)  # its last step is the present
        self._loss = TruncatedLoss(rollout, feedback.system.inputs, H * n)
        self._present = slice(rollout.end - rollout.width, rollout.end)
        self._from_v = rollout.from_v[:, self._present].copy()
        self._from_w = rollout.from_w[: h * n, self._present].copy()
        # For each step of the rollout, the rows of `_past` that the policy sees, newest first.
        self._seen = np.arange(h + 1)[:, None] + np.arange(H)[::-1]
        self._past = np.zeros((h + H, n))  # disturbances, oldest first
        self.forget()

    @property
    def policy(self) -> Array:
        """M, of shape (H, inputs, states)."""
        return self.learner.decision.reshape(self._H, self.feedback.system.inputs, -1)

    @property
    def weights(self) -> Array:
        return self.learner.weights.copy()

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        self._past[:-1], self._past[-1] = self._past[1:], 0 if w is None else w
        return self._past[self._seen[-1]].ravel().dot(self._gain())

    def update(self, period: Period) -> None:
        H, (n, m) = self._H, self.feedback.system.B.shape
        (cost,) = period.costs or [self.feedback.cost]
        history = self._past[self._seen].reshape(-1, H * n)
        v, w = history.dot(self._gain()).ravel(), self._past[H:].ravel()
        reached = v.dot(self._from_v) + w.dot(self._from_w)
        slopes = np.zeros((1, self._present.stop))
        slopes[0, self._present] = np.concatenate(cost.gradient(reached[:n], reached[n:]))
        gradient = self._loss.gradients(slopes, history)
        self.learner.update(gradient.reshape(m, H, n).swapaxes(0, 1).ravel())

    def interrupt(self, missed: int | None) -> bool:
        self._past = np.zeros_like(self._past)
        return False

    def forget(self) -> None:
        self.learner = self._make_learner()

    def learned(self) -> Learned:
        return self.learner.snapshot()

    def adopt(self, learned: Mapping[str, Any]) -> None:
        self.learner.restore(learned)

    def _gain(self) -> Array:
        """Return [M^[1] … M^[H]]ᵀ."""
        return self.policy.swapaxes(1, 2).reshape(-1, self.feedback.system.inputs)
