"""A forecast of whatever repeats in a signal. It knows no plant."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import TINY, Array, windows
from scream_ros.compensation.lags import KEPT, LagSearch
from scream_ros.learned import Learned, entry
from scream_ros.stateful import Stateful

SAMPLE = 0.01  # seconds: quicker steps are averaged into samples of about this length
REACH = 20.5  # seconds: two machines need the sum of their periods as a lag
SCORED = 0.25  # of the reach: the memory of each filter's error
REMEMBERED = 4  # filters of past patterns
PROVEN, ALIKE = (
    0.25,
    0.5,
)  # error over power: of a filter worth keeping, and of a like pattern
SLACK = 256  # samples between two moves of a trail


class Trail(Stateful):
    """The last `length` samples of a signal, in one piece."""

    state = ("_rows", "_end")

    def __init__(self, length: int, channels: int) -> None:
        self._length = self._end = length
        self._rows = np.zeros((length + SLACK, channels))

    @property
    def rows(self) -> Array:
        """Oldest first."""
        return self._rows[self._end - self._length : self._end]

    def append(self, rows: Array) -> None:
        """Take at most SLACK rows."""
        if self._end + len(rows) > len(self._rows):
            self._rows[: self._length], self._end = self.rows, self._length
        self._rows[self._end : self._end + len(rows)] = rows
        self._end += len(rows)

    def delayed(self, lags: NDArray[Any], weights: Array, first: int, count: int) -> Array:
        """Return Σ_j weights_j s_{t − lags_j} for `count` samples t, where 0 is the next one.

        Stacks of lags and weights give a stack of results. Each is flattened.
        """
        channels = self._rows.shape[1]
        starts = (self._end + first - lags) * channels
        return (weights[..., None, :] @ windows(self._rows, count * channels)[starts])[..., 0, :]

    def clear(self) -> None:
        self._rows[:] = 0


class LongMemory(Stateful):
    """Forecasts ŝ_t = Σ_j a_j s_{t − lag_j}, with a few lags that it finds itself.

    No lag is shorter than the forecast, so a forecast never feeds on another, and cannot diverge.
    One filter serves all channels. It is fitted to a guide: the signal as it matters to the
    caller, weighed and smoothed by any time-invariant filter.

    The newest filter competes with those of past patterns, and with forecasting nothing. The one
    with the least recent error, on samples that it had not seen, makes the forecast.

    Args:
        channels: Of the signal.
        dt: Seconds in a step.
        ahead: Steps to forecast.
        guides: Channels of the guide, if that is not the signal itself.

    Attributes:
        missing: Whether the newest samples were unlike their forecast, whatever its skill.
    """

    state = (
        "search", "_signal", "_guide", "_pending", "_filled", "_lags", "_weights", "_errors",
        "_ages", "_best", "_quiet", "missing",
    )  # fmt: skip

    def __init__(self, channels: int, dt: float, ahead: int, guides: int | None = None) -> None:
        self.channels, self.ahead = channels, ahead
        self._stride = stride = max(1, round(SAMPLE / dt))
        shortest = ahead if stride == 1 else math.ceil(ahead / stride) + 2
        longest = max(round(REACH / (stride * dt)), 4 * shortest, 64)
        # Many guides are folded into two, each at its own angle, so that none is lost.
        angles = np.pi * (3 - 5**0.5) * np.arange(guides or channels)
        folded = np.column_stack([np.cos(angles), np.sin(angles)])
        self._fold = folded if len(angles) > 2 else np.eye(len(angles))
        guides = self._fold.shape[1]
        self.search = LagSearch(guides, shortest, longest)
        self._signal, self._guide = Trail(longest + 1, channels), Trail(self.search.length, guides)
        self._pending, self._filled = np.zeros((stride, channels + guides)), 0
        # Filter 0 forecasts nothing, 1 is the newest, and the rest are remembered.
        self._lags = np.full((2 + REMEMBERED, KEPT), shortest)
        self._weights = np.zeros(self._lags.shape)
        self._errors, self._ages = np.zeros(2 + REMEMBERED), np.zeros(REMEMBERED)
        self._best, self._quiet, self.missing = 0, longest, False

    @property
    def skill(self) -> float:
        """The share of the guide's recent power that was forecast, from 0 to 1."""
        return float(1 - self._errors[self._best] / (self._errors[0] + TINY)) if self._best else 0.0

    @property
    def gain(self) -> float:
        """The most by which the forecast can exceed the signal."""
        return float(np.abs(self._weights[self._best]).sum())

    @property
    def silent(self) -> bool:
        """Whether the signal has been zero for as long as any lag reaches."""
        return self._quiet >= self.search.longest

    def push(self, signal: Array, guide: Array | None = None, scored: bool = True) -> None:
        """Take the next steps as rows. Unless they are `scored`, the same filter stays in use."""
        guide = (signal if guide is None else guide).dot(self._fold)
        self._take(np.concatenate((signal, guide), axis=1), scored)

    def forecast(self) -> Array:
        """Return the next `ahead` steps as rows. They are zero while the skill is."""
        return self._forecast(self._signal)

    def learn(self) -> None:
        """Do one slice of the search. About twelve make a round, which ends in a new filter."""
        if not self.silent and self.search.advance(self._guide.rows):
            self._remember()
            self._lags[1], self._weights[1] = self.search.lags, self.search.weights

    def gap(self, missed: int | None) -> None:
        """Bridge so many steps with the forecast. Otherwise keep the filters, and no history."""
        if missed is None or missed > self.ahead:
            self._signal.clear()
            self._guide.clear()
            self.search.restart()
            self._filled, self._quiet = 0, self.search.longest
        elif missed:
            self._take(np.hstack([self.forecast(), self._forecast(self._guide)])[:missed], False)

    def learned(self) -> Learned:
        return {
            "repeat_lags": self._lags[1:] * self._stride,
            "repeat_weights": self._weights[1:].copy(),
            "repeat_errors": self._errors.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Take over the filters, if there are any. One whose lags are out of reach is dropped."""
        learned, shape = {**self.learned(), **learned}, self._lags[1:].shape
        lags = np.round(entry(learned, "repeat_lags", shape) / self._stride)
        weights = entry(learned, "repeat_weights", shape)
        self._errors = entry(learned, "repeat_errors", self._errors.shape)
        self._lags[1:] = np.clip(lags, self.search.shortest, self.search.longest)
        self._weights[1:] = weights * ((lags == self._lags[1:]) | (weights == 0)).all(1)[:, None]
        self._remember()  # the next rounds see too little history to keep the newest filter

    def _take(self, rows: Array, scored: bool) -> None:
        if self._stride > 1:
            rows = np.concatenate((self._pending[: self._filled], rows))
            whole, self._filled = divmod(len(rows), self._stride)
            self._pending[: self._filled] = rows[whole * self._stride :]
            rows = rows[: whole * self._stride].reshape(whole, *self._pending.shape).mean(axis=1)
        for first in range(0, len(rows), SLACK):
            self._append(rows[first : first + SLACK], scored)

    def _append(self, samples: Array, scored: bool) -> None:
        count, signal, guide = (
            len(samples),
            samples[:, : self.channels],
            samples[:, self.channels :],
        )
        self._signal.append(signal)
        self._guide.append(guide)
        self._quiet = 0 if np.vdot(signal, signal) > 1e-100 else self._quiet + count
        if not scored:
            return
        missed = self._guide.delayed(self._lags, self._weights, -count, count) - guide.ravel()
        errors, share = (missed * missed).sum(axis=1), count / (SCORED * self.search.longest)
        self._errors = self._errors * math.exp(-share) + errors
        self._best = int(self._errors.argmin())
        self.missing = bool(errors[self._best] > ALIKE * max(errors[0], share * self._errors[0]))

    def _forecast(self, trail: Trail) -> Array:
        used = np.count_nonzero(self._weights[self._best])  # the unused places come last
        lags, weights = self._lags[self._best, :used], self._weights[self._best, :used]
        if self._stride == 1:
            return trail.delayed(lags, weights, 0, self.ahead).reshape(self.ahead, -1)
        count = self.search.shortest + 1
        samples = trail.delayed(lags, weights, -1, count).reshape(count, -1)
        # A sample stands for the middle of its steps. Between two of them, interpolate.
        shares = (np.arange(self._stride)[:, None] + (self._stride + 1) % 2 / 2) / self._stride
        steps = samples[:-1, None] + shares * np.diff(samples, axis=0)[:, None]
        first = (self._stride + 1) // 2 + self._filled
        return steps.reshape(-1, samples.shape[1])[first : first + self.ahead]

    def _remember(self) -> None:
        """Keep a proven filter: in place of its pattern's earlier one, or else of the oldest."""
        power, newest, *others = self._errors.tolist()
        self._ages += 1
        if newest < PROVEN * power:
            slot = int(np.argmin(others) if min(others) < ALIKE * power else self._ages.argmax())
            self._ages[slot] = 0
            if newest < others[slot]:
                for each in (self._lags, self._weights, self._errors):
                    each[2 + slot] = each[1]
