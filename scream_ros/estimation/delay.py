"""Finding the actuator's delay from ordinary operation."""

import math
from bisect import bisect

import numpy as np
from scipy.linalg import eigh

from scream_ros.arrays import Array
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import spectral_radius
from scream_ros.models.margins import mistaken_radius
from scream_ros.stateful import Stateful

SPARE = 16  # steps of delay beyond the declared one that can be found
ORDER = 4  # of the autoregression
BATCH = 64  # steps between verdicts
GAINS = (0.5, 0.7, 1.0, 1.4, 2.0)
BETTER = 0.85  # under white noise, a wrong delay can leave as little as 0.88
MEMORY = 20  # batches


class DelayEstimator(Stateful):
    """Asks which delay and gain leave the most predictable disturbance.

    With the wrong delay, the recovered disturbance holds the controller's own commands, whose
    small irregularities no short autoregression predicts. Tones and gusts are predicted under
    any delay, so they do not sway the choice. Another delay is adopted only when it leaves at
    most BETTER of the present one's error, twice in a row: plain feedback alone seldom shows that.

    Attributes:
        delay: The estimate, in steps.
        fit: The least error of any delay and gain, over the error of the model in use.
    """

    state = ("delay", "fit", "_log", "_filled", "_moments", "_batches", "_candidate")

    def __init__(self, feedback: Feedback, horizon: float) -> None:
        system, declared = feedback.system, feedback.delay
        n, m = system.states, system.inputs
        self._declared, self.delays = declared, _candidates(feedback, horizon)
        self.delay, self.fit, self._candidate = float(declared), 1.0, float(declared)
        # The input that would explain a step, and the command, both in cost units.
        weighed = feedback.P[:n, :n] @ system.B
        sizes, directions = eigh(system.B.T @ weighed, feedback.cost.R)
        kept = sizes > 1e-9 * max(sizes[-1], 1e-200)
        self._project = weighed @ directions[:, kept] / np.sqrt(sizes[kept])
        self._A, self._B = system.A.T @ self._project, system.B.T @ self._project
        self._lags = math.ceil(self.delays[-1]) + ORDER + 1
        self._log = np.zeros((self._lags + 1 + BATCH, n + m))
        self._filled = self._batches = 0
        rows = np.arange(self._lags - 1, self._lags - 1 + BATCH)[:, None]
        self._recent, self._earlier = rows - np.arange(ORDER + 1), rows - np.arange(self._lags)
        size = ORDER + 1 + self._lags
        self._moments = np.zeros((size, size))
        self._residuals = np.array(
            [
                [
                    [*np.eye(ORDER + 1)[lag], *-gain * delay_taps(delay + lag, self._lags)]
                    for lag in range(ORDER, -1, -1)
                ]
                for delay in self.delays
                for gain in GAINS
            ]
        )

    def update(self, steps: Array) -> None:
        """Take consecutive rows of [x, u]."""
        room = len(self._log) - self._filled
        self._log[self._filled : self._filled + len(steps)] = steps[:room]
        self._filled += len(steps)
        if self._filled >= len(self._log):
            self._judge()
            kept = np.concatenate((self._log[BATCH:], steps[room:]))
            self._filled = len(kept)
            self._log[: self._filled] = kept

    def adopt(self, delay: float) -> None:
        """Start from the candidate nearest to a delay that was found earlier."""
        self.delay = self._candidate = float(self.delays[np.abs(self.delays - delay).argmin()])

    def forget(self) -> None:
        self.adopt(self._declared)
        self.fit, self._moments, self._filled, self._batches = 1.0, 0 * self._moments, 0, 0

    def restart(self) -> None:
        self._filled = 0

    def _judge(self) -> None:
        n, size = len(self._A), len(self._moments)
        change = self._log[1:] - self._log[:-1]
        seen = change[1:, :n].dot(self._project) - change[:-1, :n].dot(self._A)
        sent = change[:-1, n:].dot(self._B)
        rows = np.concatenate((seen[self._recent], sent[self._earlier]), axis=1)
        rows = rows.swapaxes(0, 1).reshape(size, -1)
        moments = rows.dot(rows.T)
        power = moments.trace()
        if not power > 1e-100:
            return
        # Each batch counts alike, so that one kick does not decide.
        self._moments = (1 - 1 / MEMORY) * self._moments + moments / power
        self._batches += 1
        if self._batches > MEMORY and self._batches % 4 and self._candidate == self.delay:
            return  # a full memory changes slowly
        half = self._residuals.reshape(-1, size).dot(self._moments).reshape(self._residuals.shape)
        covariances = half @ self._residuals.swapaxes(1, 2) + 1e-9 * np.eye(ORDER + 1)
        errors = (np.linalg.cholesky(covariances)[:, -1, -1] ** 2).reshape(-1, len(GAINS))
        present = int(np.searchsorted(self.delays, self.delay))
        by_delay = errors.min(axis=1)
        best = int(by_delay.argmin())
        self.fit = float(by_delay[best] / errors[present, GAINS.index(1.0)])
        clear = by_delay[best] < BETTER * by_delay[present]
        candidate = float(self.delays[best]) if clear else self.delay
        if clear and self._candidate != self.delay and abs(candidate - self._candidate) <= 1:
            self.delay = candidate
        self._candidate = candidate


def _candidates(feedback: Feedback, horizon: float) -> Array:
    """Return the delays near the declared one that are safe to be wrong about.

    Predicting over one of them leaves the declared loop at least half of its rate of decay.
    """
    declared, slowest = feedback.delay, (1 + spectral_radius(feedback.closed)) / 2
    reach = min(feedback.queued + int(np.clip(horizon / 4, 4, SPARE)), feedback.longest)
    near = np.arange(max(0, feedback.queued - SPARE), reach + 0.25, 0.5 if reach < 10 else 1)
    delays = [declared]
    for side in (near[near < declared][::-1].tolist(), near[near > declared].tolist()):
        delays += side[: bisect(side, slowest, key=lambda each: mistaken_radius(feedback, each))]
    return np.sort(np.array(delays, dtype=float))
