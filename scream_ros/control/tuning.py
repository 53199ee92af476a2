"""Scream.Control's constants. One set serves every plant; the others exist for comparison."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Tuning:
    """All of these are free of the plant's units."""

    plain_taps: int = 3
    slow_taps: int = 6
    reach: float = 1.0
    epoch: float = 0.08
    steps: tuple[float, ...] = (2.0**-11, 2.0**-8, 2.0**-5)
    forecasters: tuple[tuple[float, float], ...] = ((1.0, 1e-4), (8.0, 1e-4), (64.0, 1e-4))
    rate: float = 0.05
    share: float = 1e-3
    switching: float = 0.1
    radius: float = 1.5
    bound: float = 3.0
    supervised: bool = True


DEFAULT = Tuning()
ADER = replace(DEFAULT, forecasters=(), switching=0.0, steps=tuple(2.0**k for k in range(-12, -3)))
OGD = replace(ADER, steps=(2.0**-8,))
