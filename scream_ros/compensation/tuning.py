"""Scream.Control's constants. One set serves every plant; the others exist for comparison."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from scream_ros.errors import ScreamError


class Forecast(NamedTuple):
    """One forecaster."""

    memory: float  # raising it averages more noise, and follows a change later
    ridge: float  # against the disturbance's power; raising it makes the commands smoother
    taps: int  # the first so many; raising it resolves more tones, and learns slower


@dataclass(frozen=True)
class Tuning:
    """None of these depends on the plant's units. Times are in horizons: see `Taps`."""

    plain_taps: int = 2  # the last disturbances themselves
    slow_taps: tuple[float, ...] = (0.07, 0.15, 0.2, 0.4, 0.4)  # filters' memories, against noise
    period: float = 0.08  # seconds between updates; raising it saves time, and reacts later
    steps: tuple[float, ...] = (2.0**-9, 2.0**-7)  # one gradient learner for each
    forecasters: tuple[Forecast, ...] = (
        Forecast(0.75, 1e-4, 4),
        Forecast(1.5, 3e-4, 7),
        Forecast(240.0, 1e-4, 5),
    )
    rate: float = 0.4  # Hedge's, a horizon; raising it changes learner sooner, on less evidence
    share: float = 0.01  # weight returned to the prior in each horizon
    switching: float = 0.1  # λ; raising it favours learners that change little
    radius: float = 3.0  # bound on M, against the size of the disturbance's effect
    abstain: float = 4.0  # the prior weight of M = 0, against 1 for a gradient learner
    resonators: bool = True  # whether a learner looks for a single tone or gust
    long_memory: bool = True  # whether to learn what repeats
    look_ahead: bool = True  # whether Hedge counts the cost still to come
    estimate_delay: bool = True
    supervised: bool = True
    without: tuple[str, ...] = ()  # rules of the supervisor that are left out, for an ablation

    def __post_init__(self) -> None:
        lowest = {"rate": 0, "share": 0, "switching": 0, "plain_taps": 0}
        for name in ("period", "radius", "abstain", *lowest):
            value = getattr(self, name)
            if not (0 < value < math.inf or value == lowest.get(name)):
                raise ScreamError(f"{name}: must be finite and positive, got {value}")
        listed = {"slow_taps": self.slow_taps, "steps": self.steps}
        for name, values in (listed | {"forecasters": sum(self.forecasters, ())}).items():
            if not all(0 < value < math.inf for value in values):
                raise ScreamError(f"{name}: every value must be finite and positive")
        if not (self.plain_taps or self.slow_taps):
            raise ScreamError("plain_taps: the policy needs at least one tap")


DEFAULT = Tuning()
# The same controller with the paper's learners alone.
ADER = replace(
    DEFAULT,
    long_memory=False,
    resonators=False,
    rate=0.6,
    share=0.006,
    abstain=1.0,
    forecasters=(),
    switching=0.0,
    steps=tuple(2.0**k for k in range(-10, -1)),
)
OGD = replace(ADER, steps=(2.0**-6,), abstain=1e-300, rate=0.0)
