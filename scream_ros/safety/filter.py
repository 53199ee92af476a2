"""The safety filter: the bounds that the learned term passes through on every step."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.safety.constants import FADE, ROOM, SIZE, SLEW
from scream_ros.safety.ramp_up import RampUp
from scream_ros.safety.unstable import UnstableModes
from scream_ros.stateful import Stateful


class SafetyFilter(Stateful):
    """Admits as much of a proposed v as meets, in this order,

        energy:  vᵀΣv ≤ SIZE · E
        slew:    ΔvᵀΣΔv ≤ SLEW · its mean over 2 FADE horizons + E / (SLEW · horizon)
        those of `RampUp`, and of `UnstableModes`
        limits:  ROOM · u_min ≤ v ≤ ROOM · u_max and |Δv| ≤ ROOM / 2 · du_max, input by input

    and fades it out and in without a jolt. E is the monitor's energy bound.

    Attributes:
        fade: Rises from 0 to 1 after a start or a release, once `hold` steps have passed.
    """

    state = ("fade", "hold", "ramp_up", "_last", "_residue", "_releasing", "_slew")

    def __init__(
        self, Sigma: Array, modes: UnstableModes, horizon: float, without: tuple[str, ...] = ()
    ) -> None:
        self.modes, self.horizon = modes, horizon
        self._size = 1e100 if "energy" in without else SIZE
        self._smooth, self._guarded = "slew" not in without, "unstable modes" not in without
        # Holding a command at a bound opens the loop, which a fragile plant does not survive.
        self.ramp_up = None if modes.fragile or "ramp-up" in without else RampUp(len(Sigma))
        self._root = np.linalg.cholesky(Sigma).T.copy()
        self.fade = self.hold = self._releasing = self._slew = 0.0
        self._last: Array = np.zeros(len(Sigma))
        self._residue = self._last
        self._box = np.zeros((len(Sigma), 3))
        self._ends: list[list[float]] = self._box.tolist()

    @property
    def share(self) -> float:
        """How far the learned term has faded in, from 0 to 1."""
        return min(1.0, self.fade + self._releasing)

    def energy(self, v: Array) -> float:
        """Return vᵀΣv."""
        size = math.hypot(*self._root.dot(v).tolist())
        return size * size

    def keep_within(self, lower: Array, upper: Array, change: Array) -> None:
        """Take the actuators' limits. One that leaves out zero leaves no room on its side."""
        lowest, highest = ROOM * np.minimum(lower, 0), ROOM * np.maximum(upper, 0)
        self._box = np.column_stack([lowest, highest, ROOM / 2 * change])
        self._ends = self._box.tolist()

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
        size, share = self.energy(v), self.fade
        if size > self._size * bound:
            share *= (self._size * bound / size) ** 0.5
        if share < 1 or min(trust.tolist()) < 1:
            v = v * trust * share
        if self._releasing:
            v = v + self._releasing * self._residue
        change = v - self._last
        floor = bound / self.horizon / (1 if abrupt else SLEW)
        size, most = self.energy(change), SLEW * self._slew + floor
        if size > most and self._releasing < 0.5 and self._smooth:
            v, size = self._last + change * (most / size) ** 0.5, most
        self._slew += (size - self._slew) / (2 * FADE * self.horizon)
        if self.ramp_up:
            v = self.ramp_up.admit(v, self._last, u, authority)
        share = self.modes.share(x, v) if self._guarded else 1.0
        v = share * v if share < 1 else v
        for value, last, (low, high, step) in zip(v.tolist(), self._last.tolist(), self._ends):
            if not (low <= value <= high and abs(value - last) <= step):
                lowest, highest, steps = self._box.T
                v = np.clip(np.clip(v, self._last - steps, self._last + steps), lowest, highest)
                break
        self._last = v
        return v

    def advance(self) -> None:
        """Let one step pass."""
        if self._releasing:
            decayed = self._releasing * (1 - 3 / (FADE * self.horizon))  # to 5% within FADE
            self._releasing = decayed if decayed > 1e-4 else 0.0
        if self.hold > 0:
            self.hold -= 1
        elif self.fade < 1:
            self.fade = min(1.0, self.fade + 1 / (FADE * self.horizon))

    def release(self, hold: float) -> None:
        """Let v die away from its last value, and keep it out for `hold` horizons.

        The state has moved to where the feedback balances v, so dropping v would be a kick.
        """
        if self.fade:
            self._residue, self._releasing, self.fade = self._last, 1.0, 0.0
        self.hold = max(self.hold, hold * self.horizon)

    def restart(self) -> None:
        """Start again from no learned term at all."""
        self.fade, self._releasing = 0.0, 0.0
        self._last = np.zeros(len(self._root))
