"""Closed-loop impulse responses: what Scream.Control needs of a model, so what is judged."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.loop import Loop, powers

SHORTEST, LONGEST = 500, 2000  # steps: enough for a slow instability to show


def impulse_response(A: Array, B: Array, K: Array, steps: int) -> Array:
    """(A - BK)^j B for j < steps, along a new first axis."""
    return powers(A - B @ K, B, steps)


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
