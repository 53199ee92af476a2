"""What a controller asks of the part that proposes v."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.learned import Learned
from scream_ros.models.costs import Cost
from scream_ros.models.feedback import Feedback
from scream_ros.models.period import Period
from scream_ros.stateful import Stateful


class Compensator(Stateful):
    """This one proposes nothing, which leaves plain feedback.

    Attributes:
        steps: The length of the update period.
        at_rest: Whether there is no disturbance at all, and so nothing to learn or to judge.
        repeats: Whether v anticipates a disturbance that repeats.
    """

    steps = 1
    at_rest = repeats = False

    def __init__(self, feedback: Feedback) -> None:
        self.feedback, self._nothing = feedback, np.zeros(feedback.system.inputs)

    @property
    def weights(self) -> Array:
        """Of its learners, if it has any."""
        return np.zeros(0)

    def propose(self, w: Array | None, x: Array, setpoint: Array) -> Array:
        """Return v for the state x. `w` led to it, and is None after a gap."""
        return self._nothing

    def update(self, period: Period) -> None:
        """Learn from the steps of a full period."""

    def advance(self, learning: bool, cost: Cost | None) -> None:
        """Do the work that is spread over the steps, once after each `propose`.

        `cost` is this step's, unless that is the design cost.
        """

    def interrupt(self, missed: int | None) -> bool:
        """Meet a gap of so many steps. Return whether the recent history carries across it."""
        return False

    def start(self) -> None:
        """See to it that the next v owes nothing to an earlier run."""

    def assume(self, feedback: Feedback) -> None:
        """Go on for the same loop with another delay."""

    def forget(self) -> None:
        """Return to knowing nothing."""

    def learned(self) -> Learned:
        return {}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Continue from what `learned` returned."""
