"""Any plant under any gain, stable or not, for asking what a wrong model would do."""

import math
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.lqr import spectral_radius


def powers(closed: Array, entry: Array, steps: int) -> Array:
    """Return closed^j · entry for j < steps, along a new first axis."""
    rows, power = entry.T, closed.T
    with np.errstate(over="ignore", invalid="ignore"):
        while len(rows) < steps * entry.shape[1]:
            rows, power = np.vstack([rows, rows @ power]), power @ power
    return rows.reshape(-1, *entry.T.shape)[:steps].swapaxes(1, 2)


@dataclass(frozen=True)
class Loop:
    """A plant under u = −gain · [x, the last commands] + v. Its state s starts with those.

    Both matrices act on [s, v].
    """

    step: Array  # gives the next s
    sent: Array  # gives u, and then the last commands

    @classmethod
    def of(cls, A: Array, B: Array, gain: Array, dead_time: float, pole: float = 0.0) -> "Loop":
        """After the dead time, the effort follows the command through a first-order `pole`."""
        n, m = B.shape
        queued = max(math.ceil(dead_time), (gain.shape[1] - n) // m)
        size = n + m * queued + m * bool(pole)
        pick = np.eye(size + m)
        sent = np.vstack([pick[size:] - gain @ pick[: gain.shape[1]], pick[n : n + m * queued]])
        effort = np.tensordot(delay_taps(dead_time, queued + 1), sent.reshape(-1, m, size + m), 1)
        effort = (1 - pole) * effort + pole * pick[size - m : size] if pole else effort
        return cls(np.vstack([A @ pick[:n] + B @ effort, sent[: m * queued], effort])[:size], sent)

    @property
    def growth(self) -> float:
        """Of the least stable mode in a step; negative if the loop is stable."""
        return spectral_radius(self.step[:, : len(self.step)]) - 1

    def response(self, steps: int) -> Array:
        """Of s to a pulse in each v, as (steps, s, v)."""
        closed, entry = np.hsplit(self.step, [len(self.step)])
        return powers(closed, entry, steps)
