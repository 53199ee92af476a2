"""Leaving the actuator to the feedback when it runs short."""

from scream_ros.arrays import Array
from scream_ros.control.authority import Authority
from scream_ros.control.limits import Band, Limits
from scream_ros.stateful import Stateful

NEAR = 0.88  # of a limit
MISSED = 0.02  # of the allowance: a command that is this far off was not delivered
CUT = 0.3  # of the share, at each alarm
HOLD = 2  # spans
RECOVERY = 200  # spans


class Headroom(Stateful):
    """Releases the learned term when the actuator nears a limit or does not deliver.

    `share` is how much of the term may return afterwards.
    """

    state = ("share",)

    def __init__(self, limits: Limits) -> None:
        self._clear = Band(limits, NEAR)
        self.share = 1.0

    def check(self, authority: Authority, wanted: Array, applied: Array | None) -> None:
        """Look at one step's command, and at what was applied if that may have differed."""
        strained = not self._clear.holds(wanted)
        if applied is not None and not strained:
            strained = authority.cost(wanted - applied) > MISSED * authority.allowance
        if strained:
            self.share *= 1 - CUT * authority.fade
            authority.release(HOLD)

    def recover(self, spans: float) -> None:
        self.share = min(1.0, self.share + spans / RECOVERY)
