"""Bringing the learned term in and taking it out again, without a jolt."""

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.stateful import Stateful

GONE = 1e-4  # of a residue


class Fade(Stateful):
    """Each input plays  share · v + Σ_k left_k · residue_k.

    A share rises from 0 to 1 along a ramp. At a release it drops to 0, and what was being played
    becomes the residues, which die away: the robot has moved to where its feedback balances v, so
    dropping v would be a kick.

    Args:
        rise: Of a share in a step.
        keep: For each part of a released v, the factor that a step leaves of it.

    Attributes:
        shares: For each input, from 0 to 1.
        left: A row for each part, with how much of it is still played on each input.
    """

    state = ("shares", "left", "_residues", "_wanted")
    shares: Array
    left: Array
    _residues: Array

    def __init__(self, inputs: int, rise: float, keep: ArrayLike) -> None:
        self._rise, self._keep = rise, np.array(keep)[:, None]
        self._wanted: Array = np.zeros(inputs)
        self.restart()

    def apply(self, v: Array) -> Array:
        """Return what is played of v."""
        if not self._whole:
            v = self.shares * v
        return v + self._residue if self._releasing else v

    def advance(self) -> None:
        """Let one step pass."""
        if self._rising:
            self.shares = np.minimum(self.shares + self._rise, self._wanted)
        if self._releasing:
            self.left = self.left * self._keep * (self.left > GONE)
        if self._rising or self._releasing:
            self.restored()

    def allow(self, wanted: Array | float, *parts: Array) -> None:
        """Fade in the inputs where `wanted` is 1, and release the others.

        The `parts` add up to the v that was played last.
        """
        self._wanted = np.full(len(self.shares), wanted, dtype=float)
        released = self.shares > self._wanted
        if released.any():
            self._residues = np.where(released, parts, self._residues)
            self.shares, self.left = self.shares * self._wanted, np.maximum(self.left, released)
        self.restored()

    def restart(self) -> None:
        """Start again from no learned term at all."""
        self.shares = np.zeros(len(self._wanted))
        self.left, self._residues = np.zeros((2, len(self._keep), len(self._wanted)))
        self.restored()

    def restored(self) -> None:
        shares = self.shares.tolist()
        self._whole, self._rising = min(shares) == 1, shares != self._wanted.tolist()
        self._releasing = any(self.left.ravel().tolist())
        if self._releasing:
            self._residue = (self.left * self._residues).sum(axis=0)
