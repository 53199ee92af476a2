"""A randomised trial of the learned term on the running robot.

Time is cut into pairs of blocks. A coin decides in which block of each pair the term is on, so
that no drift or cycle of the disturbance can favour it. A block begins with a ramp to its setting
and a pause in which the loop settles. Only the rest of it is measured.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import spectral_radius

Pairs = Sequence[Sequence[Sequence[float]]]  # see `Trial.pairs`
PAIRS = 16
FEWEST_PAIRS = 4  # for a verdict
CONFIDENCE = 0.95
RAMP = 1.0  # seconds
SETTLING = (1.0, 10.0)  # seconds, at least and at most
MEASURED = 2  # times the settling time


@dataclass(frozen=True)
class Saving:
    """1 − (mean cost with the term) / (mean cost without), and its confidence interval."""

    share: float
    low: float  # −inf if the blocks without the term scatter too much to bound it
    high: float

    @classmethod
    def of(cls, on: Array, off: Array) -> Saving | None:
        """Fieller's interval: each ρ for which a paired t-test finds on − ρ off to be zero."""
        if len(on) < FEWEST_PAIRS or not off.mean() > 0:
            return None
        means = np.array([on.mean(), off.mean()]) / off.mean()
        scatter = np.cov([on, off]) / off.mean() ** 2 / len(on)
        M = np.outer(means, means) - stdtrit(len(on) - 1, (1 + CONFIDENCE) / 2) ** 2 * scatter
        # M₁₁ ρ² − 2 M₀₁ ρ + M₀₀ ≤ 0. Its root nearest below the estimate bounds the saving above.
        root = math.sqrt(max(M[0, 1] ** 2 - M[0, 0] * M[1, 1], 0))
        least = M[0, 0] / (M[0, 1] + root) if M[0, 0] > 0 and M[0, 1] + root > 0 else 0.0
        most = (M[0, 1] + root) / M[1, 1] if M[1, 1] > 0 else math.inf
        return cls(1 - float(means[0]), 1 - float(most), 1 - float(least))


class Trial:
    """Give the controller this `authority`, and `count` each step, until it is `over`.

    Attributes:
        pairs: For each finished pair, a row with the term on and one with it off. A row holds the
            means of the cost and of each state's squared error.
    """

    def __init__(self, dt: float, settling: float, authority: float, seed: int) -> None:
        settling = float(np.clip(settling, *SETTLING))
        self._dt, self._pause = dt, math.ceil((RAMP + settling) / dt)
        self._measured = math.ceil(MEASURED * settling / dt)
        first = np.random.default_rng(abs(seed)).permutation(PAIRS) % 2
        self._on = np.column_stack([first, 1 - first]).ravel().tolist()
        self.pairs: list[list[list[float]]] = []
        self._step, self._level, self._full = 0, 1.0, authority
        self._sums: dict[int, Array] = {}

    @property
    def authority(self) -> float:
        return self._full * (1 - math.cos(math.pi * self._level)) / 2

    @property
    def seconds_left(self) -> float:
        return max(len(self._on) * (self._pause + self._measured) - self._step, 0) * self._dt

    @property
    def over(self) -> bool:
        """Whether it has ended, and the term is back in full."""
        return not self._on and self._level == 1

    def count(self, error: Array, cost: float) -> None:
        block, step = divmod(self._step, self._pause + self._measured)
        if block >= len(self._on):
            self.stop()
        on = self._on[block] if self._on else 1
        self._level = min(max(self._level + (2 * on - 1) * self._dt / RAMP, 0.0), 1.0)
        self._step += 1
        if self._on and step >= self._pause:
            self._sums[on] = self._sums.get(on, 0) + np.append(cost, error**2)
            if block % 2 and step + 1 == self._pause + self._measured:
                self.pairs.append([(self._sums.pop(i) / self._measured).tolist() for i in (1, 0)])

    def stop(self, authority: float | None = None, at_once: bool = False) -> None:
        """End early, and return to this authority or the former one. Finished pairs still count."""
        self._full = self._full if authority is None else authority
        self._on, self._level = [], 1.0 if at_once else self._level

    def verdict(self, names: Sequence[str]) -> str:
        left = f"; {self.seconds_left:.0f} s to go" if self._on else ""
        return describe(self.pairs, names) + left


def settling_time(feedback: Feedback) -> float:
    """Three time constants of the loop's slowest mode, in seconds."""
    return -3 * feedback.system.dt / math.log(max(spectral_radius(feedback.closed), 1e-9))


def saving_of(pairs: Pairs) -> Saving | None:
    return Saving.of(*np.array(pairs)[:, :, 0].T) if pairs else None


def describe(pairs: Pairs, names: Sequence[str]) -> str:
    """A trial's result in words, with the error of the first state in the robot's own units."""
    saving = saving_of(pairs)
    if saving is None:
        return f"nothing to compare after {len(pairs)} pairs of blocks"
    on, off = np.sqrt(np.mean(pairs, axis=0)[:, 1])
    low = f"{saving.low:.1%}" if math.isfinite(saving.low) else "any loss"
    return (
        f"the learned term saved {saving.share:.1%} of the cost ({CONFIDENCE:.0%} interval {low} "
        f"to {saving.high:.1%}, from {len(pairs)} pairs of blocks); RMS error of {names[0]} "
        f"{on:.3g} with it and {off:.3g} without"
    )
