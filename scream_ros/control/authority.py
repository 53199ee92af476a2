"""The bounds that the learned term passes through on every step."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.limits import Limits
from scream_ros.control.unstable import UnstableModes
from scream_ros.stateful import Stateful

SIZE = 3  # vᵀΣv is at most this many allowances
ROOM = 0.8  # and no input's v is above this share of its limit
RATE_ROOM = 0.4  # or of its rate limit
SLEW = 9  # a change in v, squared, is at most this many times the recent mean
SLEW_FLOOR = 0.135  # plus this share of the allowance in each span
SLEW_MEMORY = 3.7  # spans
RAMP = 2  # spans to fade in
DECAY = 1.5  # the rate, in each span, at which a released v dies away


class Authority(Stateful):
    """Bounds the size and the slew of v, and fades it out and in without a jolt.

    Attributes:
        allowance: The cost of a step under plain feedback, as far as it is known. The best v
            has a mean vᵀΣv below that, whatever the disturbance.
        ceiling: The share of v that the supervisor trusts.
        fade: Rises from 0 to 1 after a start or a release, once `hold` steps have passed.
    """

    state = ("allowance", "ceiling", "fade", "hold", "_last", "_residue", "_releasing", "_slew")

    def __init__(self, Sigma: Array, limits: Limits, modes: UnstableModes, span: float) -> None:
        self.modes, self.span = modes, span
        self._root = np.linalg.cholesky(Sigma).T.copy()
        reach = np.diag(np.linalg.inv(Sigma))  # the largest v_j², where vᵀΣv = 1
        self._largest = float(((ROOM * (limits.upper - limits.lower) / 2) ** 2 / reach).min())
        self._fastest = float(((RATE_ROOM * limits.change) ** 2 / reach).min())
        self.allowance, self.ceiling, self.hold, self._slew = 0.0, 1.0, 0.0, 0.0
        self.fade = self._releasing = 0.0
        self._last: Array = np.zeros(len(Sigma))
        self._residue = self._last

    @property
    def share(self) -> float:
        """How much of the learned term is in effect, from 0 to 1."""
        return min(1.0, self.fade + self._releasing) * self.ceiling

    def cost(self, v: Array) -> float:
        """Return vᵀΣv."""
        size = math.hypot(*self._root.dot(v).tolist())
        return size * size

    def admit(self, v: Array, x: Array) -> Array:
        """Return what may be played of the learners' v, in the state x."""
        size, bound = self.cost(v), min(SIZE * self.allowance, self._largest)
        share = self.fade * self.ceiling
        if size > bound:
            share *= (bound / size) ** 0.5
        if share < 1:
            v = share * v
        if self._releasing:
            v = v + self._releasing * self._residue
        change = v - self._last
        size = self.cost(change)
        bound = SLEW * self._slew + SLEW_FLOOR / self.span * self.allowance
        bound = min(bound, self._fastest) if self._releasing < 0.5 else self._fastest
        if size > bound:
            v, size = self._last + change * (bound / size) ** 0.5, bound
        self._slew += (size - self._slew) / (SLEW_MEMORY * self.span)
        share = self.modes.share(x, v)
        self._last = v = share * v if share < 1 else v
        return v

    def advance(self) -> None:
        """Let one step pass."""
        if self._releasing:
            decayed = self._releasing * (1 - DECAY / self.span)
            self._releasing = decayed if decayed > 1e-4 else 0.0
        if self.hold > 0:
            self.hold -= 1
        elif self.fade < 1:
            self.fade = min(1.0, self.fade + 1 / (RAMP * self.span))

    def release(self, hold: float) -> None:
        """Let v die away from its last value, and keep it out for `hold` spans.

        The state has moved to where the feedback balances v, so dropping v would be a kick.
        """
        if self.fade:
            self._residue, self._releasing, self.fade = self._last, 1.0, 0.0
        self.hold = max(self.hold, hold * self.span)

    def restart(self) -> None:
        """Start again from no learned term at all."""
        self.fade, self._releasing = 0.0, 0.0
        self._last = np.zeros(len(self._root))
