"""Following a setpoint that moves."""

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import powers
from scream_ros.stateful import Stateful

JUMP = 16  # a change of so many times the recent peak, in cost units, is a jump
CHANGES = 3  # in a row, before a setpoint that stood still counts as moving
PAUSE = 0.25  # seconds between two changes of a setpoint that arrives slower than the steps
ENOUGH = 1.5  # horizons of preview; with less, the learners' own forecast is the better one
RAMP = 2  # horizons to change between the two


class Tracking(Stateful):
    """A setpoint r that moves disturbs the error e = x − r as a force would:

        e' = A e + B (u − H r) + w + d,    d = (A + B H) r − r',

    where H r is the command that holds r. Without a preview, d is added to the w that the learners
    see. With one, d is known ahead, and the clairvoyant's v* for it is played as a feedforward.

    Attributes:
        engaged: Whether there has been a setpoint.
    """

    state = (
        "engaged", "_last", "_rate", "_lasts", "_size", "_peak", "_since", "_changes", "_previewed",
        "_v", "_s",
    )  # fmt: skip

    def __init__(self, feedback: Feedback, horizon: float, ahead: int) -> None:
        """`horizon` is the plant's time scale, and `ahead` the steps of preview that matter."""
        n = feedback.system.states
        self._holding, self._P = feedback.holding(), feedback.P[:n, :n].copy()
        self._pause, self._ramp = max(PAUSE / feedback.system.dt, 2), 1 / (RAMP * horizon)
        self.shortest, self._ahead = min(math.ceil(ENOUGH * horizon), ahead), ahead
        self.assume(feedback)
        self.restart()

    @property
    def moving(self) -> bool:
        return self._changes == CHANGES

    def assume(self, feedback: Feedback) -> None:
        """Go on for the same loop with another delay."""
        system, H, best = feedback.system, self._holding, feedback.optimal()
        n, size = system.states, len(feedback.closed)
        # The loop's state at the setpoint, and what the baseline lacks there of holding it.
        self._rest = np.vstack([np.eye(n), *[H] * feedback.queued])
        self._lacking = feedback.gain @ self._rest - feedback.K
        self._drift = system.A - np.eye(n) + system.B @ (H - self._lacking)
        self._next = feedback.closed @ self._rest + feedback.B @ (H + feedback.gain @ self._rest)
        self._best, self._excess = best, None if best is feedback else feedback.gain - best.gain
        rows = powers(best.closed, best.preview().T, self._ahead + 1).transpose(2, 0, 1)
        flat = rows.reshape(-1, size)  # −Σ⁻¹Bᵀ (Ãᵀ)^k, by input and then by k
        self._gains = flat.dot(best.P).reshape(len(rows), -1)
        summed = np.linalg.solve(np.eye(size) - best.closed.T, best.P)
        self._beyond = flat.dot(summed).reshape(rows.shape).swapaxes(0, 1)
        self._s: Array = np.zeros(size)

    def restart(self) -> None:
        """Drop the history."""
        self._last, self._rate = np.zeros((2, len(self._P)))
        self._lasts = self._size = self._peak = self._previewed = 0.0
        self._since, self._changes, self.engaged = 0, 0, False
        self._v, self._s = np.zeros(len(self._holding)), 0 * self._s

    def disturbance(self, w: Array | None, setpoint: Array) -> Array | None:
        """Return the last step's w + d, less any jump and what a preview has answered."""
        last, self._last, self.engaged = self._last, setpoint, True
        if w is None:
            return None
        change = setpoint - last
        size = float(change.dot(self._P).dot(change))
        self._since += 1
        if self._since > self._pause:
            self._peak, self._changes = 0.0, 0
        if size > 0:
            steps, self._since = self._since, 0
            self._changes = min(self._changes + 1, CHANGES)
            before, self._size = self._size, size
            if self.moving and size <= JUMP * max(self._peak, before):
                # A setpoint that arrives slower than the steps moves on evenly until the next.
                self._rate, self._lasts = change / steps, min(2 * steps, self._pause)
                self._peak = max(self._peak, size)
        elif self._since >= self._lasts:
            self._rate = 0 * change
        self._peak *= 1 - 1 / self._pause
        return w + (1 - self._previewed) * (self._drift.dot(last) - self._rate)

    def feedforward(self, setpoint: Array, preview: Array | None) -> Array | None:
        """Return v* = −Σ⁻¹Bᵀ Σ_k (Ãᵀ)^k P d_{t+k}, if the setpoints to come are or were known.

        Beyond them d stays as it was. On top of another gain K, v gains (K − K_LQR) s, where s is
        the LQR's error under d.
        """
        if preview is None or len(preview) < self.shortest:
            if not self._previewed:
                return None
            self._previewed, self._s = max(self._previewed - self._ramp, 0.0), 0 * self._s
            return self._previewed * self._v
        path = np.concatenate((setpoint[None], preview[: self._ahead]))
        d = path[:-1].dot(self._next.T) - path[1:].dot(self._rest.T)
        last = np.sort(d[-3:], axis=0)[1]  # the median, so that a jump is not taken to go on
        v = self._gains[:, : d.size].dot(d.ravel()) + self._beyond[len(d)].dot(last)
        self._v = v + self._lacking.dot(setpoint)
        if self._excess is not None:
            self._v += self._excess.dot(self._s)
            self._s = self._best.closed.dot(self._s) + self._best.B.dot(v) + d[0]
        self._previewed = min(self._previewed + self._ramp, 1.0)
        return self._previewed * self._v
