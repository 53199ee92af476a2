"""How much of the learned term each input may use, and why no more."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import power_sum
from scream_ros.safety.constants import CUT, MEMORY, NEGLIGIBLE, RECOVERY, TRACE
from scream_ros.stateful import Stateful


class Alarm(IntEnum):
    HARM, HEADROOM, FRICTION, STOP = range(4)


REASONS = {
    Alarm.HARM: "learning did harm before",
    Alarm.HEADROOM: "keeping headroom for feedback (input {index})",
    Alarm.FRICTION: "friction holds a joint ({state})",
    Alarm.STOP: "a joint has met a hard stop ({state})",
}


def moves(feedback: Feedback) -> Array:
    """Return a 1 for each state and each input that moves it by more than a trace of the most."""
    closed, n = feedback.closed, feedback.system.states
    spreads = [power_sum(closed, np.outer(b, b), closed.T).diagonal()[:n] for b in feedback.B.T]
    powers = np.transpose(spreads) / feedback.Sigma.diagonal()
    return np.asarray(powers >= TRACE**2 * powers.max(axis=1, keepdims=True), dtype=float)


class Trust(Stateful):
    """An alarm lowers the shares of the inputs concerned, and they return over RECOVERY horizons.

    They do not return while a joint that friction held still stands. After a contact they return
    over MEMORY once its cost has become negligible, since the joint has then been shaken loose.

    Attributes:
        shares: For each input, up to 1. One that is below 0 stays out for longer.
    """

    state = ("shares", "alarm", "culprit", "_cost")

    def __init__(self, inputs: int) -> None:
        self.shares = np.ones(inputs)
        self.alarm, self.culprit, self._cost = int(Alarm.HARM), 0, 0.0

    def cut(self, alarm: Alarm, culprit: int, severity: Array | float) -> None:
        """Multiply each share by 1 − CUT · severity. `culprit` is the input at fault."""
        self.shares = self.shares - CUT * severity * np.maximum(self.shares, 0)
        self.alarm, self.culprit, self._cost = int(alarm), culprit, 0.0

    def withdraw(self, alarm: Alarm, culprit: int, amounts: Array, cost: float) -> None:
        """Lower the shares, down to −1/2, for a contact of this state at this cost of a step."""
        self.shares = np.maximum(self.shares - amounts, -1 / 2)
        self.alarm, self.culprit = int(alarm), culprit
        self._cost = max((1 - NEGLIGIBLE) * self._cost, cost)

    def recover(self, horizons: float, cost: float, still: bool) -> None:
        """Let time pass without an alarm. `cost` is that of a step, if v had no part in it."""
        if NEGLIGIBLE * cost > self._cost > 0:
            self.shares = np.minimum(1.0, self.shares + horizons / MEMORY)
        elif not still:
            self.shares = np.minimum(1.0, self.shares + horizons / RECOVERY)

    def reason(self, names: Sequence[str]) -> str:
        return REASONS[Alarm(self.alarm)].format(
            index=self.culprit, state=named(self.culprit, names)
        )


def named(state: int, names: Sequence[str]) -> str:
    return names[state] if state < len(names) else f"state {state}"
