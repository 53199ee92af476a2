"""Forces as functions of time. Each yields its values block by block, without end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError

BLOCK = 1024  # steps; short enough to compute inside one period of a running simulator


class Signal(Protocol):
    """A force, held constant over each period."""

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        """Yield BLOCK values at a time, from time zero."""


def times(dt: float) -> Iterator[Array]:
    """Yield the start times of the steps, block by block."""
    return (dt * np.arange(first, first + BLOCK, dtype=np.float64) for first in count(0, BLOCK))


def require_positive(**settings: float) -> None:
    """Refuse the first setting that is not above zero."""
    for name, value in settings.items():
        if not value > 0:
            raise ScreamError(f"{name}: must be above zero, not {value}")


def _stage(t: Array, every: float) -> np.ndarray:
    return np.floor(t / every + 1e-9).astype(int)


@dataclass(frozen=True)
class Tones:
    """A sine that hops to the next frequency (Hz) `every` seconds, without a jump in phase."""

    amplitude: float
    frequencies: Sequence[float]
    every: float = 15.0

    def __post_init__(self) -> None:
        require_positive(every=self.every)

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        frequencies = np.asarray(self.frequencies, dtype=float)
        cycles_before = self.every * np.concatenate([[0.0], np.cumsum(frequencies)])
        for t in times(dt):
            stage = _stage(t, self.every)
            laps, tone = np.divmod(stage, len(frequencies))
            cycles = laps * cycles_before[-1] + cycles_before[tone]
            cycles += frequencies[tone] * (t - stage * self.every)
            yield self.amplitude * np.sin(2 * np.pi * cycles)


@dataclass(frozen=True)
class Sweep:
    """A sine whose frequency is `frequency + swing sin(2πt / period)`, in Hz."""

    amplitude: float
    frequency: float
    swing: float
    period: float

    def __post_init__(self) -> None:
        require_positive(period=self.period)

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        for t in times(dt):
            wander = self.swing * self.period * (1 - np.cos(2 * np.pi * t / self.period))
            yield self.amplitude * np.sin(2 * np.pi * self.frequency * t + wander)


@dataclass(frozen=True)
class Steps:
    """Constant forces, each held for `every` seconds, over and over."""

    levels: Sequence[float]
    every: float = 15.0

    def __post_init__(self) -> None:
        require_positive(every=self.every)

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        levels = np.asarray(self.levels, dtype=float)
        return (levels[_stage(t, self.every) % len(levels)] for t in times(dt))


@dataclass(frozen=True)
class Cycle:
    """A machine's cycle of `period` seconds, whose pace rises by `drift` of itself in a minute.

    `shape` is `square`, `sawtooth`, or `blow`, which lasts `width` seconds in mid-cycle. Each step
    has the mean over its time, so an edge may fall within a step.
    """

    amplitude: float
    period: float
    shape: str
    width: float = 0.05
    drift: float = 0.0

    def __post_init__(self) -> None:
        require_positive(period=self.period, width=self.width)
        if self.shape not in ("square", "sawtooth", "blow"):
            raise ScreamError(f"shape: must be square, sawtooth or blow, not {self.shape!r}")
        if not abs(self.drift) <= 0.5:
            raise ScreamError(f"drift: must lie from -0.5 to 0.5, not {self.drift}")

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        for t in times(dt):
            edges = np.append(t, t[-1] + dt)
            cycles = self._paced(edges) / self.period
            yield self.amplitude * np.diff(self._integral(cycles)) / np.diff(cycles)

    def _paced(self, t: Array) -> Array:
        """The drift turns round every five minutes, so that the pace stays within bounds."""
        turns, within = np.divmod(t / 300, 2)
        area = turns + np.where(within < 1, within**2 / 2, 1 - (2 - within) ** 2 / 2)
        return np.asarray(t + 300 * area * ((1 + self.drift) ** 5 - 1))

    def _integral(self, cycles: Array) -> Array:
        whole, phase = np.divmod(cycles, 1)
        if self.shape == "square":
            return np.asarray(np.minimum(phase, 1 - phase))
        if self.shape == "sawtooth":
            return np.asarray(phase * (phase - 1))
        width = min(self.width / self.period, 1)
        return np.asarray(whole * width + np.clip(phase - (1 - width) / 2, 0, width))


@dataclass(frozen=True)
class Noise:
    """White Gaussian noise, drawn afresh each period."""

    deviation: float

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        while True:
            yield self.deviation * random.standard_normal(BLOCK)


@dataclass(frozen=True)
class Gust:
    """Stationary first-order Gaussian noise, correlated over `time_constant` seconds."""

    deviation: float
    time_constant: float

    def __post_init__(self) -> None:
        require_positive(time_constant=self.time_constant)

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        pole = float(np.exp(-dt / self.time_constant))
        force = self.deviation * random.standard_normal()
        for shocks in Noise(self.deviation * np.sqrt(1 - pole**2)).blocks(dt, random):
            yield np.array([force := pole * force + shock for shock in shocks.tolist()])


@dataclass(frozen=True)
class Kick:
    """One blow of `impulse` (force times seconds), spread over the signal's first period."""

    impulse: float

    def blocks(self, dt: float, random: np.random.Generator) -> Iterator[Array]:
        return (np.where(t == 0, self.impulse / dt, 0.0) for t in times(dt))
