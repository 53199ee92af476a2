"""Scream over disturbance-action policies, one epoch at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.control.costs import Cost
from scream_ros.control.feedback import Feedback
from scream_ros.control.forecast import TINY, Forecasters
from scream_ros.control.policy import Taps
from scream_ros.control.rollout import Rollout
from scream_ros.control.truncated import TruncatedLoss
from scream_ros.control.tuning import Tuning
from scream_ros.control.whitening import Whitening
from scream_ros.learning.ensemble import Ensemble
from scream_ros.learning.hedge import Hedge
from scream_ros.stateful import Stateful


class Learners(Stateful):
    state = (
        "ensemble",
        "_forecasters",
        "_whitening",
        "_loss",
        "_starts",
        "_level",
        "_gradient",
        "_free",
        "peak",
    )

    def __init__(self, feedback: Feedback, taps: Taps, rollout: Rollout, tuning: Tuning) -> None:
        m, p, dt = feedback.system.inputs, taps.size, feedback.system.dt
        self.feedback, self.taps, self.rollout, self.tuning = feedback, taps, rollout, tuning
        settings = np.array(tuning.forecasters).reshape(-1, 2)
        self._forecasters = Forecasters(feedback, taps, settings, rollout.steps * dt)
        self._whitening = Whitening(feedback.Sigma, p, rollout.steps)
        self._loss = TruncatedLoss(rollout, m, p)
        self._steps = np.array(tuning.steps)[:, None]
        self._gradient = np.zeros((len(tuning.steps), m * p))
        count = 1 + len(tuning.steps) + len(settings)
        per = rollout.steps * dt / 0.01
        hedge = Hedge(np.ones(count), tuning.rate * per, tuning.share * per / 8)
        self.ensemble = Ensemble(np.zeros((count, m * p)), hedge, tuning.switching)
        self._starts = np.zeros((count, rollout.size))
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R)
        self._level = self._free = self.peak = 0.0
        self._fade = np.exp(-rollout.steps * dt / 2.0)

    def update(self, history: Array, w: Array, c: Array, costs: Sequence[Cost] | None) -> None:
        rollout, count, g = self.rollout, len(self._starts), len(self._steps)
        m = self.feedback.system.inputs
        decisions = self.ensemble.decisions
        v = decisions.reshape(-1, self.taps.size).dot(history.T)
        v = v.reshape(count, m, -1).swapaxes(1, 2).reshape(count, -1)
        starts = np.vstack((self._starts, self._starts[0] + self._loss.starts(self._gradient)))
        paths = rollout.path(starts, np.vstack((v, v[1 : 1 + g]))) + w.ravel().dot(rollout.from_w)
        self._starts = paths[:count, rollout.end :]
        outputs = rollout.outputs(paths)
        slopes = outputs.dot(self._weights)
        losses = (slopes[:count] * outputs[:count]).sum(axis=(1, 2))
        self._whitening.observe(history)
        if g:
            gradients = self._loss.gradients(2 * slopes[count:].reshape(g, -1), history)
            self._gradient = self._gradient - self._steps * self._whitening.direction(gradients)
        self._loss.advance(history)
        self._forecasters.update(history, c)
        following = np.vstack((decisions[:1], self._gradient, self._forecasters.decisions))
        mixed = float(self.ensemble.hedge.weights.dot(losses))
        self._level = max(self._fade * self._level + (1 - self._fade) * mixed, 0.3 * mixed, TINY)
        self._free = self._whitening._keep * self._free + losses[0] / 500
        self.peak = max(self._fade * self.peak, losses[0] / rollout.steps)
        radius = self.tuning.radius * np.sqrt(self._free) + TINY
        following /= np.maximum(self._whitening.norms(following) / radius, 1)[:, None]
        self._gradient = following[1 : 1 + g]
        moved = self._whitening.norms(following - decisions) / np.sqrt(self._level / rollout.steps)
        self.ensemble.update(np.minimum(losses / self._level, 20), following, np.minimum(moved, 20))
