"""Closed-loop impulse responses: what Scream.Control needs of a model, so what is judged."""

import math
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.delay_line import delay_taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import spectral_radius

SHORTEST, LONGEST = 500, 2000  # steps: enough for a slow instability to show


def impulse_response(A: Array, B: Array, K: Array, steps: int) -> Array:
    """(A - BK)^j B for j < steps, along a new first axis."""
    return _powers(A - B @ K, B, steps)


def _powers(closed: Array, entry: Array, steps: int) -> Array:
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
        return _powers(closed, entry, steps)


class Yardstick:
    """Measures other loops against a model's, by the response of x, in the units of the cost."""

    def __init__(self, feedback: Feedback, own: Loop | None = None) -> None:
        system, cost, K = feedback.system, feedback.cost, feedback.K
        own = own or Loop.of(system.A, system.B, feedback.gain, feedback.delay)
        settling = np.log(0.01) / np.log(np.clip(1 + own.growth, 0.5, 1 - 1e-9))
        self._steps, self._states = int(np.clip(settling, SHORTEST, LONGEST)), system.states
        self._settling = settling
        self._weight = cost.Q + K.T @ cost.R @ K
        self._response = own.response(self._steps)[:, : self._states]

    def error(self, loop: Loop, steps: int = LONGEST) -> float:
        """The relative error of the worst input's response, up to 10⁹."""
        with np.errstate(all="ignore"):
            own = self._response[:steps]
            gap = loop.response(len(own))[:, : self._states] - own
            ratio = np.max(self._energy(gap) / self._energy(self._response))
        return float(np.sqrt(ratio)) if 0 <= ratio < 1e18 else 1e9

    def early_error(self, loop: Loop) -> float:
        """The same over ten settling times, for a loop whose slow modes are only roughly known."""
        return self.error(loop, int(10 * self._settling))

    def _energy(self, response: Array) -> Array:
        energy: Array = np.sum(response * (self._weight @ response), axis=(0, 1))
        return energy
