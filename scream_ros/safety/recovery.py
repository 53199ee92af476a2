"""Putting a falling plant first when the actuator cannot do all that is asked."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.limits import Limits
from scream_ros.safety.unstable import UnstableModes
from scream_ros.stateful import Stateful

OVERDRIVEN = 2  # times a limit: a command this large starts a recovery
LASTS = 2  # horizons
BARRIER = 0.55  # of the mode's recoverable region; lowering it holds more, and interferes more
WIDEST, YIELDS = 0.8, 20  # it moves out to this share over so many horizons of recovering, and back
APPROACH = 10  # the barrier may be neared at this many times the mode's own rate
MEMORY = 20  # horizons, of the usual state and command


class Recovery(Stateful):
    """Keeps a plant with one unstable mode where its limited actuator can still bring it back.

    Linear feedback knows no limits, and swings a saturated pole past the point of no return to
    fetch its cart back. During a recovery the command is moved as little as it takes to keep the
    mode short of a barrier. State and command count from their slow means, so that a setpoint or
    a steady load moves the barrier along. A lasting recovery widens it: that is a swing which the
    disturbance forces, and cutting it short throws the cart further, which renews the recovery.

    With several unstable modes, saving one can lose another, and this does nothing.

    Attributes:
        left: The steps that the present recovery still lasts.
        yielded: How far the barrier has moved out, from 0 to 1.
    """

    state = ("left", "yielded", "_usual")

    def __init__(self, modes: UnstableModes, limits: Limits, horizon: float) -> None:
        self.modes, self.limits, self.horizon = modes, limits, horizon
        ends = np.column_stack([limits.lower, limits.upper])
        self._bearable = (ends + (OVERDRIVEN - 1) * limits.half[:, None] * [-1, 1]).tolist()
        self.left = self.yielded = 0.0
        self._usual: Array = np.zeros(modes.coordinates.shape[1] + len(limits.half))

    def observe(self, step: Array, horizons: float) -> None:
        """Take a row of [x, u], which stands for the last `horizons`."""
        if self.modes.alone:
            self._usual += (step - self._usual) * (horizons / MEMORY)
            change = horizons / YIELDS if self.left else -horizons / YIELDS
            self.yielded = min(max(self.yielded + change, 0.0), 1.0)

    def needed(self, wanted: Array) -> bool:
        """Look at one step's command, and say whether a recovery is on."""
        if not self.modes.alone:
            return False
        if self.left:
            self.left = max(self.left - 1, 0.0)
        if not all(low <= u <= high for u, (low, high) in zip(wanted.tolist(), self._bearable)):
            self.left = LASTS * self.horizon
        return self.left > 0

    def command(self, x: Array, wanted: Array) -> Array:
        """Return the command to send in place of `wanted`, which will act on the state x."""
        modes, lower, upper = self.modes, self.limits.lower, self.limits.upper
        usual_x, usual_u = np.split(self._usual, [len(x)])
        coordinate = float(modes.coordinates[0].dot(x - usual_x))
        coordinate, gain = (
            abs(coordinate),
            -modes.input_gains[0] if coordinate < 0 else modes.input_gains[0],
        )
        utmost = np.where(gain > 0, lower, np.where(gain < 0, upper, 0.0))
        barrier = BARRIER + (WIDEST - BARRIER) * self.yielded
        allowed = APPROACH * (barrier * gain.dot(usual_u - utmost) - coordinate) - coordinate
        u = np.clip(wanted, lower, upper)
        if gain.dot(u - usual_u) <= allowed:
            return wanted
        for _ in wanted:  # each pass ends the excess, or brings one more input to its limit
            excess = gain.dot(u - usual_u) - allowed
            free = gain * self.limits.half**2 * (u != utmost)
            if excess > 0 and free.any():
                u = np.clip(u - excess / gain.dot(free) * free, lower, upper)
        return u
