"""Scream over disturbance-action policies, one period at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import TINY, Array, paired
from scream_ros.compensation.features import Taps
from scream_ros.compensation.forecast import Forecasters
from scream_ros.compensation.resonators import Resonators
from scream_ros.compensation.truncated import TruncatedLoss
from scream_ros.compensation.tuning import Tuning
from scream_ros.compensation.whitening import Whitening
from scream_ros.learned import Learned, entry
from scream_ros.learning.ensemble import Ensemble
from scream_ros.learning.hedge import Hedge
from scream_ros.models.costs import Cost
from scream_ros.models.feedback import Feedback
from scream_ros.models.rollout import Rollout, score, slopes
from scream_ros.stateful import Stateful

MEMORY = 18  # horizons, of the covariance and of the disturbance's size
LEVEL, SUDDEN = 4, 0.4  # Hedge's unit: the mean cost of 4 horizons, and at least 0.4 of the last
RISE, FALL = 0.5, 4  # the most that one period moves a log-weight: trust is slower won than lost
FORESIGHT = 0.25  # of the forecast enters the cost to go; at 1 a wrong one would confirm itself
LONGEST, RESONATORS = 4, 4  # the priors of the last forecaster and of the resonators


class Learners(Stateful):
    """Plain feedback (M = 0), the gradient learners, forecasters and resonators, under Hedge.

    Each learner drives its own copy of the model with the recovered disturbances. Its loss is
    that copy's cost, plus the change in the cost still to come.

    Under the design cost a forecast gives the best M outright, so the gradient learners move only
    while steps have costs of their own, or if they are alone.
    """

    state = (
        "ensemble", "forecasters", "resonators", "whitening", "_loss", "_starts", "_values",
        "_level", "_free", "_scale", "_following", "_regrets", "_descending", "_due", "_solving",
    )  # fmt: skip

    def __init__(self, feedback: Feedback, taps: Taps, tuning: Tuning) -> None:
        m, p, steps = feedback.system.inputs, taps.size, taps.steps
        self.feedback, self.taps, self.tuning = feedback, taps, tuning
        self.rollout = Rollout(feedback, steps)
        self.forecasters = Forecasters(feedback, taps, tuning.forecasters)
        self.resonators = Resonators(feedback, taps) if tuning.resonators else None
        self.whitening = Whitening(feedback.Sigma, p, steps, MEMORY * taps.horizon)
        self._loss = TruncatedLoss(self.rollout, m, p)
        self._steps = np.array(tuning.steps)[:, None]
        self._horizons = steps / taps.horizon
        self._fitted = slice(first := 1 + len(tuning.steps), first + len(tuning.forecasters))
        prior = [tuning.abstain] + [1] * len(tuning.steps)
        prior += [1] * (len(tuning.forecasters) - 1) + [LONGEST] * bool(tuning.forecasters)
        prior += [RESONATORS] * tuning.resonators
        hedge = Hedge(np.array(prior), tuning.rate * self._horizons, tuning.share * self._horizons)
        self._kindest, self._harshest = np.array([-RISE, FALL]) / max(hedge.rate, TINY)
        self.ensemble = Ensemble(np.zeros((len(prior), m * p)), hedge, tuning.switching)
        self._following = self.ensemble.decisions.copy()
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R)
        self._starts = np.zeros((len(prior), self.rollout.size))
        self._values, self._regrets = np.zeros((2, len(prior)))
        self._level = self._free = 0.0
        self._scale = np.full(2, TINY)  # the mean loss under the given costs, and under Q and R
        self._descending = self._due = self._solving = False

    def update(self, log: Array, phi: Array, costs: Sequence[Cost] | None) -> None:
        """Score a period, whose rows of `log` hold φ, then c and w that followed it.

        `phi` is the newest φ, and `costs` the steps' own, unless they were all the design cost.
        `advance` finishes the work in the next steps.
        """
        p, r = self.taps.size, self.taps.channels
        history, weights = log[:, :p], self.ensemble.hedge.weights
        count, first = len(weights), self._fitted.start
        descending = first > 1 and (costs is not None or first == count)
        if self._descending and not descending:
            self._loss.restart()
        self._descending, self._due = descending, True
        outputs = self._roll(history, log[:, p + r :])
        slope = outputs @ self._weights
        losses = paired(slope, outputs)[:count]
        self._free = self.whitening.keep * self._free + self.whitening.weight * float(losses[0])
        slope = 2 * slope[count:]
        if costs is not None:
            losses, slope = self._rescore(outputs, losses, costs)

        moments = log[:, : p + r].T.dot(history)
        self.whitening.observe(moments[:p], descending)
        self.forecasters.update(history, log[:, p : p + r], moments)
        self._following = self.ensemble.decisions.copy()
        if descending:
            gradients = self._loss.gradients(slope.reshape(first - 1, -1), history)
            self._following[1:first] -= self._steps * self.whitening.direction(gradients)
            self._loss.advance(history)
        if self.resonators:
            self.resonators.update(log[:, : p + r])
            self._following[-1] = self.resonators.decision

        mixed = abs(float(weights.dot(losses)))
        mean = self._level + (mixed - self._level) * self._horizons / LEVEL
        self._level = max(mean, SUDDEN * mixed, TINY)
        if self.tuning.look_ahead and first < count:
            losses = losses + self._still_to_come(phi)
        self._regrets = (losses - weights.dot(losses)) / self._level

    def advance(self) -> None:
        """Mix the new M on the step after `update`, then solve the slower forecasters, in turn."""
        if self._due:
            self._solving = self.forecasters.solve_next(among=1)
            self._mix()
        elif self._solving:
            self._solving = self.forecasters.solve_next()

    def _mix(self) -> None:
        following, count, self._due = self._following, len(self._values), False
        following[self._fitted] = self.forecasters.decisions
        norms, moved = self.whitening.norms(following), np.zeros(count)
        if self._descending:  # the switching cost, too, matters only then
            changes = self.whitening.norms(following - self.ensemble.decisions)
            moved = np.minimum(changes * (self.taps.steps / self._level) ** 0.5, 1e3)
        radius = self.tuning.radius * self._free**0.5 + TINY
        if max(norms.tolist()) > radius:
            following /= np.maximum(norms[:, None] / radius, 1)
        regrets = np.minimum(np.maximum(self._regrets, self._kindest), self._harshest)
        self.ensemble.update(regrets, following, moved)

    def expected(self, phi: Array) -> Array:
        """Return the forecast of the next w, to stand in for one that cannot be recovered."""
        trust = self.ensemble.hedge.weights[self._fitted.start :]
        fits = self.forecasters.fits.dot(phi)
        if self.resonators:
            fits = np.vstack([fits, self.resonators.expected(phi)])
        c = trust.dot(fits) / (trust.sum() + TINY)
        # It stays within the history's size, whatever the fits are.
        return self.taps.back.dot(c * min(1.0, (phi.dot(phi) / (c.dot(c) + TINY)) ** 0.5))

    def learned(self) -> Learned:
        count = len(self._values)
        return self.forecasters.learned() | {
            "weights": self.ensemble.hedge.weights.copy(),
            "policies": self.ensemble.decisions.reshape(count, -1, self.taps.size).copy(),
            "covariance": self.whitening.C.copy(),
            "feedback_cost": np.array(self._free),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        count, m, p = len(self._values), self.feedback.system.inputs, self.taps.size
        if self.resonators and np.shape(learned.get("weights", ())) == (count - 1,):
            count -= 1  # from a release that had no resonators
        policies, weights = 0 * self.ensemble.decisions, np.zeros(len(self._values))
        policies[:count] = entry(learned, "policies", (count, m, p)).reshape(count, -1)
        weights[:count] = entry(learned, "weights", (count,))
        self.ensemble.hedge.start_from(weights)
        self.ensemble = Ensemble(policies, self.ensemble.hedge, self.tuning.switching)
        self.forecasters.adopt(learned)
        self.whitening.C = entry(learned, "covariance", (p, p))
        self._free = float(entry(learned, "feedback_cost"))
        self._level = self._free

    def moved_to(self, feedback: Feedback) -> "Learners":
        """Return learners for another delay that start from where these are."""
        moved = Learners(feedback, self.taps, self.tuning)
        moved.ensemble, moved.whitening.C = self.ensemble, self.whitening.C
        moved._level, moved._free = self._level, self._free
        # The past disturbances were recovered with the wrong delay, so they count for little.
        moved.forecasters.moments = 0.01 * self.forecasters.moments
        if moved.resonators and self.resonators:
            moved.resonators.beliefs = self.resonators.beliefs
        return moved

    @property
    def policy(self) -> Array:
        """Hedge's mixture of the learners' M."""
        return self.ensemble.decision.reshape(-1, self.taps.size)

    @property
    def cost_scale(self) -> float:
        """The factor that brings the steps' own costs to the size of the design cost."""
        return float(self._scale[1] / self._scale[0])

    def restart(self) -> None:
        """Put every copy of the model to rest."""
        self._starts, self._values = 0 * self._starts, 0 * self._values
        self._loss.restart()

    def _roll(self, history: Array, w: Array) -> Array:
        """Return [x, u] of each learner's copy, then of each descending learner's M held fixed."""
        decisions, rollout, starts = self.ensemble.decisions, self.rollout, self._starts
        count, descending = len(decisions), slice(1, self._fitted.start)
        v = decisions.reshape(-1, self.taps.size).dot(history.T)
        v = v.reshape(count, -1, rollout.steps).swapaxes(1, 2).reshape(count, -1)
        if self._descending:
            held = starts[0] + self._loss.starts(decisions[descending])
            starts, v = np.concatenate((starts, held)), np.concatenate((v, v[descending]))
        paths = rollout.path(starts, v)
        paths += w.ravel().dot(rollout.from_w)
        self._starts = paths[:count, rollout.end :].copy()
        return rollout.outputs(paths)

    def _rescore(self, outputs: Array, design: Array, costs: Sequence[Cost]) -> tuple[Array, Array]:
        """Return losses and slopes under `costs`, scaled to the size of the design cost."""
        n, count = self.feedback.system.states, len(design)
        losses, slope = score(outputs[:count], costs, n), slopes(outputs[count:], costs, n)
        if not (np.isfinite(losses).all() and np.isfinite(slope).all()):
            return 0 * design, np.zeros_like(slope)
        self._scale = self.whitening.keep * self._scale + [abs(losses[0]) + TINY, design[0] + TINY]
        return self.cost_scale * losses, self.cost_scale * slope

    def _still_to_come(self, phi: Array) -> Array:
        """Return the change in each copy's cost to go, under the joint forecast."""
        trust, best = self.ensemble.hedge.weights[self._fitted.start :], self.forecasters.best
        costate = trust[: len(self.forecasters.sums)].dot(self.forecasters.sums @ phi)
        if self.resonators:
            costate += trust[-1] * self.resonators.sums.dot(phi)
        ahead = costate.dot(best.closed) * (2 * FORESIGHT / (sum(trust.tolist()) + TINY))
        values = paired(self._starts.dot(best.P) + ahead, self._starts)
        change, self._values = values - self._values, values
        return change
