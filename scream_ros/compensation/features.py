"""The disturbance-action policy's input: v = M φ, where φ is a filtered history of w."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.compensation.tuning import Tuning
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned, entry
from scream_ros.models.feedback import Feedback
from scream_ros.models.filter_bank import bank_equations
from scream_ros.models.lqr import power_sum
from scream_ros.stateful import Stateful

MAX_CHANNELS = 16
MAX_DOUBLINGS = 13
SHORTEST = 27  # steps: on a shorter horizon the slow taps would be little more than plain ones
WIDEST = 600  # states and inputs in all the steps of a stretch, whose maps grow as its square
FURTHEST = 400  # steps of forecast, or hundredths of a second
OUTLIER = 16  # times the recent peak of the disturbance's power


class Taps(Stateful):
    """φ' = shift · φ + inject · c, where c = L w is the disturbance in cost units: LᵀL = P.

    Attributes:
        L, back: From w to c, and back. A large plant keeps the MAX_CHANNELS directions of w
            in which a preview is worth most.
        worth: Of each channel, as an amplitude over the first's.
        horizon: The plant's own time scale, in steps: how far ahead a preview must reach to have
            three quarters of its worth. It is at least three periods.
        doublings: A preview of 2^doublings steps has all of its worth.
        steps: The length of a period.
        stretch: The steps that the long memory plans at once: a few periods, to save time.
        ahead: The steps that it forecasts: those, and nearly all of that worth.
    """

    # Eigenvectors' signs differ between machines, so the basis travels with what was learned in it.
    state = ("L", "back")

    def __init__(self, feedback: Feedback, tuning: Tuning) -> None:
        n, P, closed = feedback.system.states, feedback.P, feedback.closed
        scale = np.sqrt(np.where(np.diag(P)[:n] > 0, np.diag(P)[:n], 1.0))
        sizes, directions = np.linalg.eigh(P[:n, :n] / scale / scale[:, None])
        kept = sizes > 1e-10 * sizes[-1]
        L = (directions[:, kept] * np.sqrt(sizes[kept])).T * scale
        back = directions[:, kept] / np.sqrt(sizes[kept]) / scale[:, None]
        # cᵀ worth[j] c is the cost removed by seeing one c up to 2^(j+1) steps ahead.
        value, powers = P[:, :n] @ back, range(1, MAX_DOUBLINGS + 1)
        push = -feedback.B @ feedback.preview()
        worth = [value.T @ power_sum(closed, push, closed.T, j) @ value for j in powers]
        worths, order = (each[..., ::-1][..., :MAX_CHANNELS] for each in np.linalg.eigh(worth[-1]))
        self.worth = np.sqrt(np.abs(worths) / max(worths[0], 1e-300))
        self.L, self.back, self.channels = order.T @ L, back @ order, order.shape[1]
        shares = np.trace(worth, axis1=1, axis2=2) / max(np.trace(worth[-1]), 1e-300)
        self.doublings = 1 + int(np.argmax(shares >= 1 - 3e-5))
        bulk = 2 ** float(np.interp(0.75, shares, powers))
        steps = round(tuning.period / feedback.system.dt)
        self.steps = int(np.clip(steps, 3, np.clip(bulk / 3, 8, 16)))
        self.horizon = max(bulk, 3 * self.steps, 12)
        furthest = FURTHEST * max(1, 0.01 / feedback.system.dt)
        preview = 2 ** float(np.interp(0.998, shares, powers))
        self.stretch = self.steps * int(np.clip(WIDEST / self.steps / sum(feedback.B.shape), 1, 3))
        self.ahead = self.stretch + round(np.clip(preview, 8, furthest))
        slow = np.exp(-1 / (max(self.horizon, SHORTEST) * np.array(tuning.slow_taps)))
        self.poles = np.concatenate([np.zeros(tuning.plain_taps), slow])
        F, g = bank_equations(self.poles)
        self.shift = np.kron(F, np.eye(self.channels))
        self.inject = np.kron(g[:, None], np.eye(self.channels))
        self.size = len(self.shift)

    def learned(self) -> Learned:
        return {
            "basis": self.L.copy(),
            "basis_inverse": self.back.copy(),
            "poles": self.poles.copy(),
        }

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Take over the basis of a policy that was learned on much the same filters."""
        poles = entry({"poles": self.poles, **learned}, "poles", self.poles.shape)
        if not np.allclose(1 - poles, 1 - self.poles, rtol=0.25, atol=0):
            raise ScreamError("learned state: 'poles' does not fit this controller")
        self.L = entry(learned, "basis", self.L.shape)
        self.back = entry(learned, "basis_inverse", self.back.shape)


class History(Stateful):
    """The present φ, and this period's `log`: rows of a φ, then the c and the w that followed it.

    A kick is left to the feedback: a disturbance far above the recent ones is cut down to size.
    """

    state = ("phi", "log", "filled", "power")
    phi: Array
    filled: int
    power: float

    def __init__(self, taps: Taps) -> None:
        n = taps.L.shape[1]
        self.taps = taps
        self.log = np.zeros((taps.steps, taps.size + taps.channels + n))
        self._advance = np.hstack([taps.shift, taps.inject, np.zeros((taps.size, n))])
        self._keep = 1 - 0.1 / taps.horizon
        self.restart()

    def push(self, w: Array) -> None:
        self.filled %= len(self.log)
        c = self.taps.L.dot(w)
        power, bound = math.hypot(*c.tolist()) ** 2, OUTLIER * self.power
        if power > bound > 0:
            shrink = (bound / power) ** 0.5
            w, c, power = w * shrink, c * shrink, bound
        self.power = max(power, self._keep * self.power)
        row, p = self.log[self.filled], self.taps.size
        row[:p], row[p : p + len(c)], row[p + len(c) :] = self.phi, c, w
        self.phi = self._advance.dot(row)
        self.filled += 1

    def coast(self, w: Array) -> None:
        """Advance φ over a step that is not learned from."""
        self.phi = self.taps.shift.dot(self.phi) + self.taps.inject.dot(self.taps.L.dot(w))

    def silent(self) -> bool:
        return bool(self.phi.dot(self.phi) < 1e-100)

    def clear(self) -> None:
        self.phi, self.power = np.zeros(self.taps.size), 0.0

    def restart(self) -> None:
        """Begin anew, in mid-period: its ends then fall between the monitor's."""
        self.clear()
        self.log[:], self.filled = 0, len(self.log) // 2
