"""Noticing that friction holds a joint."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful

# A state's movement, as a share of how far v should have moved it:
HELD = 0.005  # below this the state is held,
HELD_IF_NOISE = 0.08  # as it is below this if it only jitters,
FREE = 0.1  # and above this it is free.
JITTER = 6  # white noise ranges over fewer of its own mean steps than this; motion, over more
LINGER = 0.2  # without profit the share falls this much slower, or pushing would soon resume
MEMORY = 20  # windows
TOLERATED, INTOLERABLE = 0.05, 0.2  # shares of the time


class Stiction(Stateful):
    """Compares, a window at a time, how far each state moved with how far v should move it.

    A held joint answers every push with an equal and opposite disturbance. The model then
    credits the learned term with cancelling what it only provoked, so no cost computed from
    the model can show the harm.

    Attributes:
        share: Of the recent windows in which some state was held.
        moving: Whether every state was free in the last window.
    """

    state = ("share", "moving", "_states", "_filled", "_seen")

    def __init__(self, states: int, window: int) -> None:
        self.share, self.moving = 0.0, False
        self._states = np.zeros((2, window, states))
        self._filled, self._seen = 0, 0.0

    @property
    def ceiling(self) -> float:
        """The share of the learned term that is safe to use."""
        return min(max((INTOLERABLE - self.share) / (INTOLERABLE - TOLERATED), 0.0), 1.0)

    def update(self, states: Array, weight: float, cancelled: bool, profit: bool) -> None:
        """Take an epoch's measured states and the model's response to v, stacked.

        `weight` is how much v mattered, from 0 to 1: a negligible push proves nothing.
        `cancelled` says that the measured cost is far below v's own, which leaves a free
        joint standing still too. `profit` says that the savings are evident.
        """
        start, self._filled = self._filled, self._filled + states.shape[1]
        self._states[:, start : self._filled] = states
        if self._filled < self._states.shape[1]:
            return
        measured, self._filled = self._states[0], 0
        moved, meant = (self._states.max(axis=1) - self._states.min(axis=1)).tolist()
        travelled = np.abs(measured[1:] - measured[:-1]).sum(axis=0).tolist()
        held = not cancelled and any(
            size < push * (HELD_IF_NOISE if size * len(measured) <= JITTER * travel else HELD)
            for size, push, travel in zip(moved, meant, travelled)
        )
        self.moving = all(size >= FREE * push for size, push in zip(moved, meant))
        self._seen = min(self._seen + weight, MEMORY)
        fall = max(weight, 0.05) * (1 if profit else LINGER)
        change = (weight * held - fall * self.share) / (self._seen + 3)
        self.share = min(self.share + change, 1.5 * INTOLERABLE)
