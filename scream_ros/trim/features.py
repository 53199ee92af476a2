"""The policy's input: v = θ · φ for each axis."""

import numpy as np

from scream_ros.arrays import TINY, Array
from scream_ros.compensation.features import filter_bank
from scream_ros.stateful import Stateful
from scream_ros.trim.response import Response

TAPS = 10
PREVIEWS = 6
# φ holds a constant, the reference, the previews, and a filter bank for each of four signals.
CONSTANT, LEVEL, PREVIEW = 0, 1, slice(2, 2 + PREVIEWS)
SPEED, JUMP, DIRECTION, DISTURBANCE = (
    slice(PREVIEW.stop + i * TAPS, PREVIEW.stop + (i + 1) * TAPS) for i in range(4)
)
SIZE = DISTURBANCE.stop
CREEP = 0.003  # of the peak speed: a slower move has no clear direction
OUTLIER = 2  # times the recent peak
MEMORY, GROWTH = 60, 0.1  # seconds: the time constants with which that peak falls and rises


def poles(dt: float) -> Array:
    """Three plain delays, then time constants from a step and a half to a second and a half."""
    constants = np.geomspace(1.5, max(1.5 / dt, 30), TAPS - 3)
    return np.append(np.zeros(3), np.exp(-1 / constants))


def spectra(dt: float, omega: Array) -> Array:
    """Return the response of each filter of a bank, with a row for each frequency."""
    F, g = filter_bank(poles(dt))
    return np.asarray(np.linalg.inv(np.eye(TAPS) - F * np.exp(-1j * omega)[:, None, None]) @ g)


class Features(Stateful):
    """φ serves these ends:

    - the reference's speed, filtered: lag and ringing;
    - its jumps, filtered: ringing after a step;
    - the direction in which it is about to move, filtered: friction;
    - the disturbance d = y − G (r + v), filtered: sag, loads and vibration;
    - the reference itself, on an axis whose steady gain is not 1: slip;
    - how the preview departs from the present speed: what is about to happen.

    The speed and the disturbance change by at most OUTLIER times their recent peak change. What
    is cut off the speed is a jump. So the high gains that suit smooth moves never meet a step.

    Attributes:
        peaks: For each axis, the recent peaks of |Δ speed|, |Δd| and |speed|.
    """

    state = ("_bank", "_signals", "peaks", "_acceleration", "reference", "_level")

    def __init__(self, axes: int, dt: float) -> None:
        F, g = filter_bank(poles(dt))
        self._shift, self._inject = F.T.copy(), g
        self._rest = np.linalg.solve(np.eye(TAPS) - F, g)
        self.leads = np.unique(np.rint(np.geomspace(1, max(0.4 / dt, 32), PREVIEWS)).astype(int))
        self._keep, self._smoothing = 1 - dt / MEMORY, min(dt / 0.02, 0.5)
        self._growth = 1 + min(dt / GROWTH, 1)
        self._bank = np.zeros((axes, 4, TAPS))
        self._signals, self.peaks = np.zeros((axes, 4)), np.zeros((axes, 3))
        self._acceleration, self.reference, self._level = np.zeros((3, axes))
        self._slip, self._dead_time = np.zeros((2, axes))

    @property
    def speed(self) -> Array:
        return self._signals[:, 0]

    def assume(self, axis: int, response: Response, slip: float) -> None:
        self._slip[axis], self._dead_time[axis] = slip, response.delay + 1

    def settle(self, axis: int, reference: float, disturbance: float, moving: bool) -> Array:
        """Take the disturbance as having long been this, and the reference, unless it is `moving`.

        Return the φ that this gives.
        """
        if not moving:
            self._signals[axis], self._acceleration[axis], self._bank[axis] = 0, 0, 0
            self.reference[axis] = self._level[axis] = reference
        self._signals[axis, 3], self._bank[axis, 3] = disturbance, disturbance * self._rest
        start = [1, self._slip[axis] * self._level[axis], *np.zeros(PREVIEWS)]
        return np.append(start, self._bank[axis])

    def push(self, reference: Array, disturbance: Array, preview: Array | None, phi: Array) -> None:
        """Take a step, and write φ into `phi`."""
        signals, bound = self._signals, OUTLIER * self.peaks[:, :2]
        speed = reference - self.reference
        change = np.array([speed - signals[:, 0], disturbance - signals[:, 3], signals[:, 0]]).T
        size = np.abs(change)
        grown = np.maximum(self._growth * self.peaks, 1e-3 * size)
        self.peaks = np.maximum(self._keep * self.peaks, np.minimum(size, grown))
        change = np.minimum(np.maximum(change[:, :2], -bound), bound)
        signals[:, ::3] += change
        signals[:, 1] = speed - signals[:, 0]
        self._acceleration += self._smoothing * (change[:, 0] - self._acceleration)
        coming = signals[:, 0] + self._dead_time * self._acceleration
        signals[:, 2] = np.tanh(coming / (CREEP * self.peaks[:, 2] + TINY))
        self._bank = self._bank @ self._shift + signals[:, :, None] * self._inject
        self._level += self._smoothing * (reference - self._level)
        self.reference = reference.copy()
        phi[:, CONSTANT], phi[:, LEVEL] = 1, self._slip * self._level
        phi[:, SPEED.start :] = self._bank.reshape(len(phi), -1)
        phi[:, PREVIEW] = 0
        if preview is not None:
            leads = self.leads[self.leads <= len(preview)]
            departure = preview[leads - 1].T - reference[:, None] - signals[:, :1] * leads
            most = bound[:, :1] * (leads * (leads + 1) / 2)
            phi[:, PREVIEW][:, : len(leads)] = np.minimum(np.maximum(departure, -most), most)
