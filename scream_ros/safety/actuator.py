"""Finding a rate limit or a size limit that the controller was not told of."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scream_ros.arrays import TINY, Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.limits import Limits
from scream_ros.safety.consistency import kinematics
from scream_ros.safety.constants import (
    CANDIDATES,
    EVIDENCE,
    EVIDENT,
    GAIN,
    NEGLIGIBLE,
    ORDER,
    RECOVERY,
    ROOM,
    TRACE,
    WINDOW,
)
from scream_ros.stateful import Stateful

KEPT = 3 * WINDOW // 2  # steps: a rate limit has a memory, which starts before the window
RUNGS = np.arange(1, CANDIDATES + 1) / CANDIDATES


class Shortfall(NamedTuple):
    """What a limit has just kept from one input."""

    input: int
    rate: bool  # whether the limit is on the change, and not the size
    missed: Array  # the delivered minus the commanded, in each of the last steps


class HiddenLimits(Stateful):
    """Compares each input's command u with the force f that acted there.

    f is the measured effort, or else u plus the part of w that acts like this input. A wrong gain,
    a lag, a delay and the disturbance are linear, and a limit is not. So for each candidate for
    what was delivered, a = u or a = limited(u), the last WINDOW steps are fitted by

        f_t = Σ α_k f_{t−k} + Σ β_k a_{t−k} + the other inputs' signals + a constant + e_t,

    with a largest β between 1 / GAIN and GAIN. A limit is believed if

        (degrees of freedom) · log(Σ|e| without it / Σ|e| with it) > EVIDENCE,

    also against backlash, a dead zone and dry friction, which resemble one. As much evidence that
    commands beyond it were delivered widens it by EVIDENT. Only an input that sets a record of size
    or slew, or passes a found limit, is tested.

    Attributes:
        found: Each input's largest size, then its largest change in a step; 0 where none is known.
        records: Likewise, the largest that were commanded lately.
    """

    state = ("found", "_log", "_end", "_count", "_measured", "records", "_due", "_turn")

    def __init__(self, feedback: Feedback, limits: Limits) -> None:
        self._B, (n, m) = feedback.system.B, feedback.system.B.shape
        self._P, self._declared = feedback.P[:n, :n].copy(), limits
        self._ridge = 1e-9 * feedback.Sigma
        self.found, self.records = np.zeros((2, 2, m))
        self._log = np.zeros((2 * KEPT, 2 * m + 2 * n))  # rows of [u, effort, w, x]
        self._w, self._velocities = slice(2 * m, 2 * m + n), 2 * m + n + kinematics(feedback)[1]
        self._due = np.zeros(m)  # steps for which each input is still to be tested
        self._end, self._count, self._measured, self._turn = KEPT, 0, False, 0

    @property
    def limits(self) -> tuple[Array, Array, Array]:
        """The lowest and highest command and its largest change, whether declared or found."""
        size, change = np.where(self.found > 0, self.found, np.inf)
        told = self._declared
        return (
            np.maximum(told.lower, -size),
            np.minimum(told.upper, size),
            np.minimum(told.change, change),
        )

    @property
    def known(self) -> bool:
        """Whether any limit has been found."""
        return any(self.found.ravel().tolist())

    def note(self, u: Array, effort: Array | None, w: Array, x: Array) -> None:
        """Take the command that acted in a step, the effort if measured, its w and its end."""
        if self._end == len(self._log):
            self._log[:KEPT], self._end = self._log[KEPT:], KEPT
        np.concatenate((u, u if effort is None else effort, w, x), out=self._log[self._end])
        self._end, self._count, self._measured = self._end + 1, self._count + 1, effort is not None

    def disturbances(self, steps: int) -> Array:
        """Return w of the last steps, as rows."""
        return self._log[self._end - steps : self._end, self._w]

    def restart(self) -> None:
        self._log[:], self._count = 0.0, 0

    def adopt(self, found: Array) -> None:
        self.found, self.records = found, np.maximum(self.records, found)

    def update(self, steps: int, horizons: float) -> Shortfall | None:
        """After so many more steps, test the next input that is due."""
        self.records *= 1 - horizons / RECOVERY
        tested = self.records / ROOM
        if self.known:
            self.found *= 1 + horizons / RECOVERY
            self.found[TRACE * self.found > self.records] = 0  # it no longer matters
            tested = np.where(self.found, self.found, tested)
        m = len(self._due)
        if self._count < WINDOW / 3 + m - 1:
            return None
        log = self._log[self._end - min(self._count, KEPT) : self._end]
        u = log[-WINDOW:, :m].T
        peaks = np.abs((u[:, 1:], u[:, 1:] - u[:, :-1])).max(axis=2)
        self._due -= steps
        if (beyond := peaks > tested).any():
            self._due[beyond.any(axis=0)] = WINDOW
        due = [j for j, left in enumerate(self._due.tolist()) if left > 0]
        if not due:
            return None
        self._turn = j = min(due, key=lambda j: (j - self._turn - 1) % m)
        self.records[:, j] = np.maximum(self.records[:, j], peaks[:, j])
        return self._test(j, log, peaks[:, j])

    def _test(self, j: int, log: Array, peaks: Array) -> Shortfall | None:
        m = len(self._due)
        u, recent, others = log[:, j], log[-WINDOW:], np.delete(log[-WINDOW:, :m], j, axis=1)
        f, measured = recent[:, m + j], self._measured
        if not measured:
            pushes = self._as_input(recent[:, self._w])
            f, others = f + pushes[:, j], np.hstack([others, *_witness(j, pushes, recent[:, :m])])
        # No limit is below what got through it.
        slew = f[1:] - f[:-1]
        least = np.sqrt([f.dot(f) / len(f), slew.dot(slew) / len(slew)]) / (1 if measured else GAIN)
        ladder = peaks[:, None] * np.minimum(least / (peaks + TINY), ROOM)[:, None] ** RUNGS
        bounds = np.column_stack([ladder, np.where(self.found[:, j], self.found[:, j], np.inf)])
        saturated = np.minimum(np.maximum(u, -bounds[0, :, None]), bounds[0, :, None])
        delivered = np.concatenate((u[None], saturated, _rate_limited(u, bounds[1])))
        misfits, plausible = _misfits(f, delivered, others)
        gains = (misfits[0] - misfits[1:]).reshape(2, -1)
        self.found[(gains[:, -1] < -EVIDENCE) & plausible[0], j] *= EVIDENT
        # Deep in a swing there is little evidence, so a known rate limit stands until disproved.
        known = None
        if self.found[1, j] and gains[1, -1] > 0 and (delivered[-1] != u)[-WINDOW // 3 :].any():
            known = Shortfall(j, True, delivered[-1] - u)
        gains = np.where(plausible[1:].reshape(2, -1), gains, 0.0)[:, :-1]
        kind, which = divmod(int(gains.argmax()), CANDIDATES)
        if not gains[kind, which] > EVIDENCE:
            return known
        best = 1 + kind * (CANDIDATES + 1) + which
        plays = peaks[0] * (NEGLIGIBLE / GAIN) ** RUNGS
        dead = u - np.clip(u, -plays[:, None], plays[:, None])
        slack, possible = _misfits(f, np.vstack([_with_backlash(u, plays), dead]), others)
        rubbing = _misfits(f, u[None], others, np.sign(recent[:, self._velocities]))[0][0]
        if not slack[possible].min(initial=rubbing) - misfits[best] > EVIDENCE:
            return known
        self.found[kind, j] = bounds[kind, which]
        return Shortfall(j, bool(kind), delivered[best] - u)

    def _as_input(self, w: Array) -> Array:
        """Return the inputs that would explain w, weighing least the directions that vary most."""
        change = np.diff(w, axis=0)
        spread = self._P @ change.T @ change
        loaded = spread / (TRACE * spread.trace() + TINY) + np.eye(len(spread))
        weighed = np.linalg.solve(loaded, self._P @ self._B).T
        return np.asarray(w @ np.linalg.solve(weighed @ self._B + self._ridge, weighed).T)


def _witness(j: int, pushes: Array, u: Array) -> list[Array]:
    """Return the last two changes of w and of u at the other input that is shaken most like j.

    One gust shakes several joints, and would hide a limit in each. These signals account for it.
    A smooth w needs none, since its own past foretells it, and they would only confound friction.
    """
    jolts = np.diff(pushes, 2, axis=0)
    if pushes.shape[1] == 1 or np.median(jolts[1:] * jolts[:-1]) >= 0:
        return []
    alike = jolts[:, j].dot(jolts) ** 2 / (np.sum(jolts * jolts, axis=0) + TINY)
    alike[j] = -1
    pair = np.column_stack([pushes[:, alike.argmax()], u[:, alike.argmax()]])
    changes = np.diff(pair, axis=0, prepend=pair[[0, 0]])
    return [changes[1:], changes[:-1]]


def _rate_limited(u: Array, changes: Array) -> Array:
    """Return, in a row for each largest change in a step, how an actuator would follow u."""
    wanted, delivered = u.tolist(), []
    for change in changes.tolist():  # on floats, in a third of the time that arrays take
        a = wanted[0]
        for each in wanted:
            a = a + change if each > a + change else a - change if each < a - change else each
            delivered.append(a)
    return np.array(delivered).reshape(len(changes), -1)


def _with_backlash(u: Array, plays: Array) -> Array:
    """Return, in a row for each play, how an actuator would follow u."""
    rows = [np.full(len(plays), u[0])]
    for low, high in zip(u[1:, None] - plays, u[1:, None] + plays):
        rows.append(np.minimum(np.maximum(rows[-1], low), high))
    return np.array(rows).T


def _misfits(
    f: Array, delivered: Array, others: Array, *rivals: Array
) -> tuple[Array, NDArray[np.bool_]]:
    """Fit f to each row of `delivered`. Return −log likelihood, and if the gain is plausible."""
    count, size = len(delivered), len(f) - ORDER
    lagged = np.arange(size) + np.arange(ORDER + 1)[:, None]
    past = f[lagged]
    shared = np.concatenate((past[:-1], *(each[ORDER:].T for each in (others, *rivals)), past[-1:]))
    rows = np.empty((count, ORDER + 1 + len(shared), size))
    rows[:, : ORDER + 1], rows[:, ORDER + 1 :] = delivered[:, -len(f) :][:, lagged], shared
    rows -= rows @ np.full((size, 1), 1 / size)
    moments = rows[:, :-1] @ rows.swapaxes(1, 2)
    normal, index = moments[:, :, :-1], np.arange(moments.shape[1])
    normal[:, index, index] = normal[:, index, index] * (1 + 1e-9) + TINY
    fit = np.linalg.solve(normal, moments[:, :, -1:])
    errors = np.abs(rows[:, -1] - (fit.swapaxes(1, 2) @ rows[:, :-1])[:, 0]).sum(axis=1)
    floor = TRACE * np.abs(f[1:] - f[:-1]).sum() + TINY
    gain = fit[:, : ORDER + 1, 0].max(axis=1)
    freedom = size - 2 * (ORDER + 1) - others.shape[1]  # a rival's terms come free
    return freedom * np.log(errors + floor), (gain > 1 / GAIN) & (gain < GAIN)
