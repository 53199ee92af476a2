"""The learner with a long memory, and the Hedge between it and the quick learners."""

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import TINY, Array, paired
from scream_ros.compensation.features import Taps
from scream_ros.compensation.feedforward import Feedforward
from scream_ros.compensation.guide import Guide
from scream_ros.compensation.memory import REACH, LongMemory
from scream_ros.learning.hedge import Hedge
from scream_ros.models.costs import Cost
from scream_ros.models.feedback import Feedback
from scream_ros.models.filter_bank import bank_equations
from scream_ros.models.rollout import Rollout, score
from scream_ros.stateful import Stateful

WAYS = np.array([[1.0, 0, 0], [0, 0, 1], [1, -1, 1]])  # to combine M φ(c), M φ(ĉ) and v*(ĉ)
RATE, PRIOR, SHARE = 2, 0.05, 0.001  # Hedge's, for each horizon
RISE = 5  # horizons for the forecast's share to follow its weight up; it follows down at once
IDLE = 0.15  # up to this share, which is above the prior, the forecast is not played at all
PEAKS = 20  # horizons that peaks are remembered, if that is longer than the memory's reach
KNOWN, OUTLIER = 0.5, 4  # at this skill, a c beyond so many times the peak power is a kick


class Repetition(Stateful):
    """Hedge between three ways to play, given the long memory's forecast ĉ:

        M φ(c)                 the quick learners alone
        v*(ĉ)                  the forecast alone
        v*(ĉ) + M φ(c − ĉ)     the forecast, and the quick learners on what it misses

    As among the quick learners, each drives a copy of the model, and its loss is that copy's cost
    plus the change in its cost to go. Here the losses are measured in the peak cost of a whole
    cycle, so that the quiet between two blows does not decide.

    Attributes:
        share: How much of v*(ĉ) is played, from 0 to 1.
    """

    state = (
        "share", "memory", "guide", "feedforward", "hedge", "_shares", "_settled", "_mix", "_w",
        "_terms", "_phis", "_filled", "_starts", "_values", "_cost", "_level", "_peak",
    )  # fmt: skip

    def __init__(self, feedback: Feedback, taps: Taps) -> None:
        system, steps, self._tick = feedback.system, taps.stretch, taps.stretch / taps.horizon
        self.taps = taps
        self.memory = LongMemory(taps.channels, system.dt, taps.ahead, system.inputs)
        self.hedge = Hedge(np.array([1, PRIOR, PRIOR]), RATE * self._tick, SHARE * self._tick)
        self._keep = 1 - min(steps * system.dt / REACH, self._tick / PEAKS)
        self._weights = block_diag(feedback.cost.Q, feedback.cost.R)
        F, g = bank_equations(taps.poles)
        phi, c = np.split(np.eye(len(F) + steps), [len(F)])
        self._to_phis = np.vstack([phi := F @ phi + np.outer(g, each) for each in c])
        self._shares, self._mix = np.zeros(2), WAYS[0]
        self._cost = np.zeros(3)
        self._settled = self._level = self._peak = self.share = 0.0
        self.assume(feedback)
        self.restart()

    def assume(self, feedback: Feedback) -> None:
        """Go on for the same loop with another delay."""
        self._rollout, self._best = Rollout(feedback, self.taps.stretch), feedback.optimal()
        self.feedforward = Feedforward(feedback, self.taps)
        self.guide = Guide(feedback, self.taps.stretch, self.taps.horizon)
        self._starts, self._values = np.zeros((3, self._rollout.size)), np.zeros(3)

    def restart(self) -> None:
        """Drop the history. The filters and the weights are kept."""
        steps, system = self.taps.stretch, self._best.system
        self.memory.gap(None)
        self.feedforward.restart()
        self.guide.restart()
        self._w = np.zeros((steps, system.states))
        self._terms = np.zeros((steps + 1, 3, system.inputs))  # row k's step led to row k of _w
        self._phis = np.zeros((steps, self.taps.size))  # φ(ĉ)
        self._starts, self._values = 0 * self._starts, 0 * self._values
        self._filled = (
            self.taps.steps // 2 + 1
        ) % steps  # so that its work falls on other steps than the quick learners'

    def blend(self, w: Array, M: Array, phi: Array) -> Array:
        """Take the last step's w and the quick learners' policy, and return the v to play."""
        k = self._filled
        self._w[k], self._filled, terms = w, k + 1, self._terms[k + 1]
        M.dot(self._phis[k], terms[1])
        terms[0] = quick = M.dot(phi)
        return self._mix.dot(terms) if self.share else quick

    def advance(self, learning: bool, cost: Cost | None = None, scale: float = 1.0) -> None:
        """Do this step's work, once after each `blend`.

        `cost` is the step's own, if it has one; `scale` brings that to the design cost's size.
        """
        if self._filled < len(self._w):
            # The search takes a slice in each period while the forecast is played, else fewer.
            left, steps = len(self._w) - self._filled, self.taps.steps
            if learning and left % (steps if self.share else 2 * steps) == 1:
                self.memory.learn()
        else:
            self._plan(learning)
            if learning:
                self._judge(cost, scale)
            self._terms[0], self._terms[1:, 2] = self._terms[-1], self.feedforward.v
            self._mix, self._filled, total = WAYS[0], 0, sum(self._shares.tolist())
            if total > IDLE:
                shares = self._shares * (1 - IDLE / total) / (1 - IDLE)
                self._mix = WAYS[0] + shares.dot(WAYS[1:] - WAYS[0])
            self.share = float(self._mix[2])

    def _plan(self, learning: bool) -> None:
        w, c = self._without_kicks(self._w)
        self.memory.push(c, self.guide.following(w), learning)
        forecast = self.memory.forecast()
        self.feedforward.plan(forecast)
        known = np.concatenate((self._phis[-1].reshape(-1, c.shape[1]), forecast[: len(c)]))
        self._phis = self._to_phis.dot(known).reshape(self._phis.shape)

    def _without_kicks(self, w: Array) -> tuple[Array, Array]:
        """Return w and c. A kick is cut down to size, or it would be expected a cycle later."""
        c = w.dot(self.taps.L.T)
        powers, bound = (c * c).sum(axis=1), OUTLIER * self._peak
        peak = max(powers.tolist())
        if peak > bound > 0 and self.memory.skill > KNOWN:
            shrink = np.sqrt(bound / np.maximum(powers, bound))[:, None]
            w, c, peak = w * shrink, c * shrink, bound
        self._peak = max(peak, self._peak * self._keep)
        return w, c

    def _judge(self, cost: Cost | None, scale: float) -> None:
        rollout, best = self._rollout, self._best
        v = WAYS.dot(self._terms[:-1]).reshape(3, -1)
        paths = rollout.path(self._starts, v) + self._w.ravel().dot(rollout.from_w)
        outputs, self._starts = rollout.outputs(paths), paths[:, rollout.end :].copy()
        losses = paired(outputs @ self._weights, outputs)
        self._cost = self._cost + (losses - self._cost) * min(self._tick, 1)
        self._level = max(self._level * self._keep, min(self._cost.tolist()))
        if cost is not None:
            given = scale * score(outputs, [cost] * rollout.steps, best.system.states)
            losses = given if np.isfinite(given).all() else 0 * losses
        # This credits the forecast before it has come true, so its share rises only slowly.
        ahead = 2 * self.feedforward.costate.dot(best.closed)
        values = paired(self._starts.dot(best.P) + ahead, self._starts).copy()
        losses, self._values = losses + values - self._values, values
        regrets = (losses - losses[0]) / (self._level + TINY)
        # When a pattern changes, the quick learners may do even worse than its outdated forecast.
        self.hedge.update(np.minimum(np.maximum(regrets, 0 if self.memory.missing else -30), 30))
        if not self.memory.skill:  # with no forecast, the third way would keep any weight it had
            self.hedge.start_from(self.hedge.prior)
        weights = self.hedge.weights[1:]
        total = sum(weights.tolist())
        self._settled = min(total, self._settled + self._tick / RISE * total)
        self._shares = weights * (self._settled / total) ** 2
