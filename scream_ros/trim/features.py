"""The policy's input: v = θ · φ for each axis."""

import numpy as np

from scream_ros.arrays import TINY, Array
from scream_ros.models.filter_bank import bank_equations
from scream_ros.stateful import Stateful
from scream_ros.trim.peaks import CREEP, Peaks
from scream_ros.trim.response import Response

TAPS = 10
PREVIEWS = 6
# φ holds a constant, the reference, the previews, and a filter bank for each of four signals.
CONSTANT, LEVEL, PREVIEW = 0, 1, slice(2, 2 + PREVIEWS)
SPEED, JUMP, DIRECTION, DISTURBANCE = (
    slice(PREVIEW.stop + i * TAPS, PREVIEW.stop + (i + 1) * TAPS) for i in range(4)
)
SIZE = DISTURBANCE.stop
# z holds φ, the reference's smoothed acceleration, and then a step's inputs. _RAW and _CUT are the
# changes of the speed and of the disturbance, as they came and within their bounds.
_ACCELERATION, _SIGN, _REFERENCE = range(SIZE, SIZE + 3)
_RAW, _CUT, _ROWS = slice(SIZE + 3, SIZE + 5), slice(SIZE + 5, SIZE + 7), SIZE + 7
SMOOTHING = 0.02  # seconds, of the level and of the acceleration
OUTLIER = 2  # times the recent peak


def poles(dt: float) -> Array:
    """Three plain delays, then time constants from a step and a half to a second and a half."""
    constants = np.geomspace(1.5, max(1.5 / dt, 30), TAPS - 3)
    return np.append(np.zeros(3), np.exp(-1 / constants))


class Features(Stateful):
    """φ serves these ends:

    - the reference's speed, filtered: lag and ringing;
    - its jumps, filtered: ringing after a step;
    - the direction in which it is about to move, filtered: friction;
    - the disturbance d = y − G (r + v), filtered: sag, loads and vibration;
    - the reference's level, on an axis whose steady gain is not 1: slip;
    - how the preview departs from the present speed: what is about to happen.

    The speed and the disturbance change by at most OUTLIER times their recent peak change. What
    is cut off the speed is a jump. So the high gains that suit smooth moves never meet a step.

    A step is one product, z′ = M z. Here a column is an axis, since that is quicker.
    """

    state = ("_log", "_filled", "peaks", "_expected", "_carried")

    def __init__(self, axes: int, dt: float, steps: int) -> None:
        F, g = bank_equations(poles(dt))
        self._rest = np.linalg.solve(np.eye(TAPS) - F, g)
        self._smoothing = min(dt / SMOOTHING, 0.5)
        self._M = _transition(F, g, self._smoothing)
        self.leads = np.unique(np.rint(np.geomspace(1, max(0.4 / dt, 32), PREVIEWS)).astype(int))
        self._log, self._filled = np.zeros((steps + 1, _ROWS, axes)), 0
        self._log[:, CONSTANT], self._axes = 1, np.arange(axes)
        self.peaks = Peaks(axes, steps * dt)
        self._expected, self._carried = np.zeros((2, axes)), np.zeros(axes)
        self._slips, self._dead_time = np.zeros(axes), np.ones(axes, dtype=int)
        self.restored()

    @property
    def coming(self) -> Array:
        """The next reference, if its speed stays as it is."""
        return self._expected[0].copy()

    def assume(self, axis: int, response: Response) -> None:
        self._slips[axis], self._dead_time[axis] = response.slips, response.delay + 1
        self.restored()

    def restart(self, reference: Array) -> None:
        """Begin a period as if the reference had long stood still."""
        self._filled, self._log[0, 1:] = 0, 0
        self._log[0, LEVEL] = self._expected[0] = reference
        self._prepare()

    def settle(self, axis: int, disturbance: float, predicted: float) -> Array:
        """Take the disturbance as having long been this, and return the φ that this gives.

        `predicted` is the next ŷ.
        """
        z = self._log[self._filled, :, axis]
        z[DISTURBANCE], self._expected[1, axis] = disturbance * self._rest, predicted + disturbance
        phi = z[:SIZE].copy()
        phi[LEVEL] *= self._slips[axis]
        return phi

    def expect(self, axis: int, change: float) -> None:
        """Take this as the disturbance's peak change."""
        self.peaks.values[1, axis] = change
        self.restored()

    def push(self, sample: Array, preview: Array | None) -> Array:
        """Take a step's [r, y], and return φ."""
        z, following = self._log[self._filled], self._log[self._filled + 1]
        raw = np.subtract(sample, self._expected, out=z[_RAW])
        cut = np.minimum(np.maximum(raw, self._lowest), self._highest, out=z[_CUT])
        if preview is not None and len(preview) > self._longest:
            ahead = self._dead_time, self._axes
            coming = self._sharpness * (preview[ahead] - preview[ahead[0] - 1, ahead[1]])
        else:  # the speed after the dead time, if the acceleration lasts
            coming = self._coming + self._coming_slope * cut[0]
        np.tanh(coming, out=z[_SIGN])
        z[_REFERENCE] = sample[0]
        np.dot(self._M, z, out=following[: len(self._M)])
        if preview is not None:
            leads, speed = self.leads[self.leads <= len(preview), None], following[SPEED.start]
            departure = preview[leads[:, 0] - 1] - sample[0] - speed * leads
            most = self._highest[0] * (leads * (leads + 1) / 2)
            following[PREVIEW][: len(leads)] = np.minimum(np.maximum(departure, -most), most)
        return following[:SIZE]

    def advance(self, predicted: Array) -> None:
        """Finish the step. `predicted` is the next ŷ."""
        last = self._log[self._filled]
        reference, change = last[_REFERENCE], last[_CUT.start]
        # An acceleration that builds up smoothly is no jump, however large it gets.
        self._carried = np.abs(change) * (change == last[_RAW.start])
        self._filled += 1
        self._prepare()
        z = self._log[self._filled]
        np.add(reference, z[SPEED.start], out=self._expected[0])
        np.add(predicted, z[DISTURBANCE.start], out=self._expected[1])

    def end_period(self) -> Array:
        """Return the period's φ, as axes × steps × SIZE, and begin the next period."""
        log = self._log
        seen = np.abs(log[:-1, [_RAW.start, _RAW.start + 1, SPEED.start]]).max(axis=0)
        self.peaks.update(seen, (log[:-1, _RAW.start] != log[:-1, _CUT.start]).sum(axis=0))
        phi = log[1:, :SIZE].transpose(2, 0, 1).copy()
        phi[..., LEVEL] *= self._slips[:, None]
        self._filled, log[0] = 0, log[-1] * (np.abs(log[-1]) > TINY)  # denormal numbers are slow
        self.restored()
        return phi

    def restored(self) -> None:
        self._highest, self._usual = OUTLIER * self.peaks.values[:2], OUTLIER * self.peaks.values[0]
        self._sharpness = 1 / (CREEP * self.peaks.values[2] + TINY)
        self._longest = int(self._dead_time.max())
        self._coming_slope = self._sharpness * (1 + self._dead_time * self._smoothing)
        self._prepare()

    def _prepare(self) -> None:
        """Work out all that does not need the next sample, so that `push` is quick."""
        z = self._log[self._filled]
        self._coming = self._sharpness * (z[SPEED.start] + self._dead_time * z[_ACCELERATION])
        np.add(self._usual, self._carried, out=self._highest[0])
        self._lowest = -self._highest


def _transition(F: Array, g: Array, smoothing: float) -> Array:
    """Return the M that gives the next φ and the next acceleration."""
    M = np.zeros((_ACCELERATION + 1, _ROWS))
    M[CONSTANT, CONSTANT] = 1
    M[LEVEL, [LEVEL, _REFERENCE]] = 1 - smoothing, smoothing
    M[_ACCELERATION, [_ACCELERATION, _CUT.start]] = 1 - smoothing, (1 - smoothing) * smoothing
    for bank in (SPEED, JUMP, DIRECTION, DISTURBANCE):
        M[bank, bank] = F
    for bank, change in zip((SPEED, DISTURBANCE), range(_CUT.start, _CUT.stop)):
        M[bank, bank.start] += g  # a bank's first tap is its signal
        M[bank, change] = g
    M[JUMP, _RAW.start], M[JUMP, _CUT.start], M[DIRECTION, _SIGN] = g, -g, g
    return M
