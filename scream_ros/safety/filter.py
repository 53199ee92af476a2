"""The safety filter: the bounds that the learned term passes through on every step."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.safety.bounds import Bounds
from scream_ros.safety.constants import FADE, ROOM, SIZE, SLEW
from scream_ros.safety.fade import Fade
from scream_ros.safety.ramp_up import RampUp
from scream_ros.safety.unstable import UnstableModes
from scream_ros.stateful import Stateful


class SafetyFilter(Stateful):
    """Admits as much of a proposed v as meets, in this order,

        energy:  vᵀΣv ≤ SIZE · E
        slew:    ΔvᵀΣΔv ≤ SLEW · its mean over 2 FADE horizons + E / (SLEW · horizon)
        those of `RampUp`, and of `UnstableModes`
        limits:  ROOM · u_min ≤ v ≤ ROOM · u_max and |Δv| ≤ ROOM / 2 · du_max, input by input

    with a `Fade` after the first. E is the monitor's energy bound.

    Attributes:
        hold: The steps for which a released v still stays out.
    """

    state = ("fade", "hold", "ramp_up", "_last", "_slew")

    def __init__(
        self, Sigma: Array, modes: UnstableModes, horizon: float, without: tuple[str, ...] = ()
    ) -> None:
        self.modes, self.horizon = modes, horizon
        self._size = 1e100 if "energy" in without else SIZE
        self._smooth, self._guarded = "slew" not in without, "unstable modes" not in without
        # Holding a command at a bound opens the loop, which a fragile plant does not survive.
        self.ramp_up = None if modes.fragile or "ramp-up" in without else RampUp(len(Sigma))
        self._root = np.linalg.cholesky(Sigma).T.copy()
        self.hold = self._slew = 0.0
        rise, self._last = 1 / (FADE * horizon), np.zeros(len(Sigma))
        self.fade = Fade(len(Sigma), rise, [1 - 3 * rise])  # to 5% within FADE
        self.fade.allow(1)
        self.keep_within(*np.zeros((3, len(Sigma))))

    @property
    def risen(self) -> float:
        """How far v has faded in since its start or its last release, from 0 to 1."""
        return float(self.fade.shares[0])

    @property
    def share(self) -> float:
        """The same, with what is left of a released v."""
        return min(1.0, self.risen + float(self.fade.left[0, 0]))

    def energy(self, v: Array) -> float:
        """Return vᵀΣv."""
        size = math.hypot(*self._root.dot(v).tolist())
        return size * size

    def keep_within(self, lower: Array, upper: Array, change: Array) -> None:
        """Take the actuators' limits. One that leaves out zero leaves no room on its side."""
        lowest, highest = ROOM * np.minimum(lower, 0), ROOM * np.maximum(upper, 0)
        self._bounds = Bounds(lowest, highest, ROOM / 2 * change)

    def admit(
        self,
        v: Array,
        u: Array,
        x: Array,
        bound: float,
        trust: Array,
        abrupt: bool,
        authority: float,
    ) -> Array:
        """Return what may be added of v to the feedback u in the state x, scaled by `trust`.

        The caller then scales it by `authority`.
        An `abrupt` v meets a blow that it has foreseen, and the floor of its slew is E / horizon.
        """
        size = self.energy(v)
        if size > self._size * bound:
            v = v * (self._size * bound / size) ** 0.5
        v = self.fade.apply(v * trust if min(trust.tolist()) < 1 else v)
        change = v - self._last
        floor = bound / self.horizon / (1 if abrupt else SLEW)
        size, most = self.energy(change), SLEW * self._slew + floor
        if size > most and self.fade.left[0, 0] < 0.5 and self._smooth:
            v, size = self._last + change * (most / size) ** 0.5, most
        self._slew += (size - self._slew) / (2 * FADE * self.horizon)
        if self.ramp_up:
            v = self.ramp_up.admit(v, self._last, u, authority)
        share = self.modes.share(x, v) if self._guarded else 1.0
        v = share * v if share < 1 else v
        if not self._bounds.hold_for(v, self._last):
            v = self._bounds.admit(v, self._last)
        self._last = v
        return v

    def advance(self) -> None:
        """Let one step pass."""
        self.fade.advance()
        if self.hold > 0:
            self.hold -= 1
            if self.hold <= 0:
                self.fade.allow(1)

    def release(self, hold: float) -> None:
        """Let v die away from its last value, and keep it out for `hold` horizons."""
        self.hold = max(self.hold, hold * self.horizon)
        self.fade.allow(0, self._last)
        if self.hold <= 0:
            self.fade.allow(1)

    def restart(self) -> None:
        """Start again from no learned term at all."""
        self.fade.restart()
        self._last = np.zeros(len(self._root))
