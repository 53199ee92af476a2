"""What the clairvoyant would play in the next steps, given a forecast of the disturbance."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.compensation.features import Taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import powers
from scream_ros.stateful import Stateful


class Feedforward(Stateful):
    """v*_t = −Σ⁻¹Bᵀ λ_t, with the costate λ_t = P L⁺ c_t + Ãᵀ λ_{t+1}.

    Ã, P and Σ are the LQR's. Beyond the forecast, c stays at the mean of its last quarter. On top
    of another gain K, v gains (K − K_LQR) s, where s is the LQR's state under the forecasts.

    Attributes:
        v: As rows, for the stretch that follows the step that was just taken.
        costate: λ of the step that was just taken.
    """

    state = ("v", "costate", "_s")

    def __init__(self, feedback: Feedback, taps: Taps) -> None:
        self._feedback, self._taps = feedback, taps
        self.v: Array = np.zeros((taps.stretch, feedback.system.inputs))
        self.costate, self._s = np.zeros((2, len(feedback.closed)))
        self.restored()

    def restored(self) -> None:
        """Build the maps, which depend on the taps' basis."""
        feedback, taps = self._feedback, self._taps
        best, steps = feedback.optimal(), taps.stretch + 1
        size = len(best.closed)
        disturb = np.eye(size, best.system.states) @ taps.back
        value, back, preview = best.P @ disturb, best.closed.T, best.preview()
        blocks = powers(back, value, taps.ahead - steps + 1)
        last = (len(blocks) - 1) // 4
        blocks[-1 - last : -1] += np.linalg.solve(np.eye(size) - back, blocks[-1]) / last
        self._tail = blocks[:-1].swapaxes(0, 1).reshape(size, -1)

        # That step and the stretch, as a linear map of [s, the λ after it, its c].
        s, costate, c = np.split(np.eye(2 * size + steps * taps.channels), [size, 2 * size])
        costates = [costate := value @ each + back @ costate for each in np.split(c, steps)[::-1]]
        rows, states = [], [s]
        for each, costate in zip(np.split(c, steps), costates[::-1], strict=True):
            v = preview @ costate
            rows.append(v + (feedback.gain - best.gain) @ states[-1])
            states.append(best.closed @ states[-1] + best.B @ v + disturb @ each)
        self._stretch = np.vstack([states[-2], costates[-1], *rows[1:]])

    def plan(self, forecast: Array) -> None:
        """Take `taps.ahead` values of c as rows, from the step that was just taken on."""
        steps, size = len(self.v) + 1, len(self._s)
        after = self._tail.dot(forecast[steps:].ravel())
        result = self._stretch.dot(np.concatenate((self._s, after, forecast[:steps].ravel())))
        self._s, self.costate = result[:size], result[size : 2 * size]
        self.v = result[2 * size :].reshape(self.v.shape)

    def restart(self) -> None:
        self.v, self.costate, self._s = 0 * self.v, 0 * self.costate, 0 * self._s
