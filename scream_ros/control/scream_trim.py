"""Trim: a small, bounded, learned correction to the reference of a robot's own controller."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array, numbers, rows, vector
from scream_ros.control.controller import SNAPSHOT_FORMAT, Status, checked_authority
from scream_ros.errors import ScreamError
from scream_ros.learned import Learned
from scream_ros.models.limits import Limits
from scream_ros.safety.bounds import Bounds
from scream_ros.safety.fade import Fade
from scream_ros.stateful import Snapshot, Stateful, prefixed, under
from scream_ros.trim.compensator import TrimCompensator

MAX_AXES = 32
PERIODS = (5e-4, 0.2)  # seconds: the shortest and the longest dt
LARGEST = 1e30
BRIDGED = 0.25  # seconds of lost samples that are coasted over
FADE_IN = 1.5  # seconds
MEAN = 0.3  # seconds, of v's mean
DECAYS = 0.15, 0.03  # seconds: the time constants of a released v's mean, and of the rest


@dataclass(frozen=True)
class TrimStatus(Status):
    reasons: tuple[str, ...]  # one for each axis
    error: Array  # each axis's recent RMS error
    untrimmed: Array  # and what its model says it would have been without trim


class ScreamTrim(Stateful):
    """command = reference + v, with |v| ≤ limit. It needs no model, and no tuning.

    It first explores for 10 to 20 s with a test signal of ± `amplitude`. Each option is one number,
    or one for each axis. `u_min`, `u_max` and `du_max` are the robot's limits on its commands.
    `averaged` says that each measurement is the mean of so many steps, as odometry often is.
    """

    state = (
        "frozen", "_authority", "_pending", "_starting", "_y", "_before", "_r", "_v", "_references",
        "_mean", "_fade", "compensator",
    )  # fmt: skip

    def __init__(
        self,
        axes: int,
        dt: float,
        *,
        limit: ArrayLike,
        amplitude: ArrayLike,
        u_min: ArrayLike | None = None,
        u_max: ArrayLike | None = None,
        du_max: ArrayLike | None = None,
        averaged: int = 1,
        seed: int = 0,
    ) -> None:
        self.axes, self.dt = _count("axes", axes, MAX_AXES), float(vector("dt", dt, 1)[0])
        if not PERIODS[0] <= self.dt <= PERIODS[1]:
            raise ScreamError(f"dt: trim needs {PERIODS[0]:g} to {PERIODS[1]:g} s, got {dt:g}")
        self.limit = vector("limit", limit, self.axes)
        self.amplitude = vector("amplitude", amplitude, self.axes)
        if not (self.limit > 0).all():
            raise ScreamError(f"limit: must be above 0, got {self.limit.min():g}")
        if not ((self.amplitude > 0) & (self.amplitude <= self.limit)).all():
            raise ScreamError("amplitude: must be above 0, and at most the limit")
        self.limits = Limits(self.axes, self.dt, u_max, u_min, du_max)
        bounds = self.limits.lower, self.limits.upper, self.limits.change
        self._bounds = Bounds(*bounds) if np.isfinite(bounds).any() else None
        self._fade = Fade(self.axes, self.dt / FADE_IN, np.exp(-self.dt / np.array(DECAYS)))
        self._lowest, self._seed = -self.limit, seed
        self._references = np.zeros((_count("averaged", averaged, round(1 / self.dt)), self.axes))
        self._y, self._before, self._r, self._v, self._mean = np.zeros((5, self.axes))
        self.frozen, self._authority, self._pending, self._starting = False, 1.0, False, True
        self.compensator = self._untaught()
        self.preview_steps = int(self.compensator.features.leads[-1])

    @property
    def authority(self) -> float:
        """The share of v that is used, from 0 (the reference passes unchanged) to 1."""
        return self._authority

    @authority.setter
    def authority(self, share: float) -> None:
        self._authority = checked_authority(share)

    def step(
        self, measured: ArrayLike, reference: ArrayLike, preview: ArrayLike | None = None
    ) -> Array:
        """Act, then learn."""
        command = self.act(measured, reference, preview)
        self.learn()
        return command

    def act(
        self, measured: ArrayLike, reference: ArrayLike, preview: ArrayLike | None = None
    ) -> Array:
        """Return the command. This is the quick half of a step.

        `preview` holds any number of the references to come, a row for each step. Input that is
        not finite is refused, and counts as a gap.
        """
        if self._pending:
            self.learn()
        try:
            sample = self._checked_sample(reference, measured)
            ahead = None if preview is None else rows("preview", preview, self.axes)
        except ScreamError:
            self.gap()
            raise
        r, y = sample[0], sample[1]
        if self._starting:
            self._starting, self._y, self._r, self._references[:] = False, y, r, r
            self.compensator.start(y, r, self._v)
        self._v = self._admit(self.compensator.propose(sample, ahead), r)
        self._y, self._before, self._r, self._pending = y, self._y, r, True
        return r + self._v

    def _admit(self, v: Array, r: Array) -> Array:
        """Fade v, add the test signal, and keep within the robot's limits and then trim's own."""
        share = self._authority
        v = self._fade.apply(v if share == 1 else share * v)
        if self.compensator.exploring and not self.frozen:
            v = v + share * self.compensator.test
        if self._bounds:
            v = self._bounds.admit(v, self._v, r, r - self._r)
        return np.minimum(np.maximum(v, self._lowest), self.limit)

    def learn(self, applied: ArrayLike | None = None) -> None:
        """Finish the step. `applied` is the command that went out, if not the one returned."""
        if not self._pending:
            return
        if applied is not None:
            command = vector("applied", applied, self.axes)
            self._v = np.where(command == self._r + self._v, self._v, command - self._r)
        self._pending, target = False, self._r
        if len(self._references) > 1:  # the measurement is compared with the like mean
            self._references = np.vstack((self._references[1:], target))
            target = self._references.mean(axis=0)
        self._fade.advance()
        self._mean += min(self.dt / MEAN, 1) * (self._v - self._mean)
        if self.compensator.advance(self._y, self._r, target, self._v, self.frozen):
            self._allow(self.compensator.trimming)

    def _allow(self, wanted: Array | float) -> None:
        """The robot leans on a released v's mean, which goes slowly. The rest may be a swing."""
        self._fade.allow(wanted, self._mean, self._v - self._mean)

    def gap(self, missed: int | None = None) -> None:
        """Note that the next measurement does not follow the last. What was learned is kept.

        `missed` is the number of periods that passed with none, while the command was held.
        """
        self.learn()
        compensator = self.compensator
        if missed is None or missed * self.dt > BRIDGED or self._starting:
            self._starting = True
            return self._allow(0)
        held = self._r + self._v
        for _ in range(missed):
            guess, self._before = 2 * self._y - self._before, self._y
            self._r, self._y = compensator.coast(guess)
            self._v, self._pending = held - self._r, True
            self.learn()

    def start(self) -> None:
        """Take over a robot that is getting its reference unchanged. The correction fades in."""
        self.gap()
        self._fade.restart()
        self._v, self._mean = np.zeros((2, self.axes))

    def reset(self) -> None:
        """Forget all that was learned, and explore again. The correction dies away."""
        self.gap()
        self.compensator = self._untaught()

    def status(self, names: Sequence[str] = ()) -> TrimStatus:
        """`names` are the axes', for the reason to name one by."""
        compensator, fade = self.compensator, self._fade.shares
        idle = "frozen" if self.frozen else "learning"
        reasons = tuple(
            axis.reason or (idle if share == 1 else "fading in")
            for axis, share in zip(compensator.axes, fade)
        )
        named = zip(names or [f"axis {index}" for index in range(self.axes)], reasons)
        listed = "; ".join(f"{name}: {reason}" for name, reason in named if reason != idle)
        error, untrimmed = np.sqrt([[axis.measured, axis.plain] for axis in compensator.axes]).T
        return TrimStatus(
            disturbance=compensator.disturbance * compensator.models.known,
            learned=self._v.copy(),
            weights=compensator.learners.hedge.weights.mean(axis=1),
            fade=self._authority * float(fade.mean()),
            reason=reasons[0] if len(set(reasons)) == 1 else listed,
            delay=max(compensator.models.response(axis).delay for axis in range(self.axes)),
            model_fit=math.nan,
            saturated=bool((np.abs(self._v) >= self.limit).any()),
            reasons=reasons,
            error=error,
            untrimmed=untrimmed,
        )

    def learned(self) -> Learned:
        """Return what was learned, in the form that later releases read too."""
        return self.compensator.learned()

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Continue from what `learned` returned, or refuse it and change nothing."""
        compensator = self._untaught()
        compensator.adopt(learned)
        self.gap()
        self.compensator = compensator

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state. It holds `learned()` too, for other releases."""
        heading = {"format": np.array(SNAPSHOT_FORMAT)}
        return heading | super().snapshot() | prefixed("learned.", self.learned())

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Continue from a snapshot: bit for bit, or from the learning in another release's."""
        if snapshot.get("format") == SNAPSHOT_FORMAT:
            return super().restore(snapshot)
        self.adopt(under("learned.", snapshot))

    def _untaught(self) -> TrimCompensator:
        averaged = len(self._references)
        return TrimCompensator(self.dt, self.limit, self.amplitude, averaged, self._seed)

    def _checked_sample(self, reference: ArrayLike, measured: ArrayLike) -> Array:
        try:  # the usual case, quickly: the command is waiting
            sample = np.array((reference, measured), dtype=float)
            if sample.shape == (2, self.axes) and math.hypot(*sample.ravel().tolist()) < LARGEST:
                return sample
        except (TypeError, ValueError):
            pass
        given = {"reference": reference, "measured": measured}
        sample = np.array(
            [vector(name, np.ravel(numbers(name, given[name])), self.axes) for name in given]
        )
        if not np.abs(sample).max() < LARGEST:
            raise ScreamError(f"measured and reference: every entry must be below {LARGEST:g}")
        return sample


def _count(name: str, value: Any, most: int) -> int:
    if not (isinstance(value, int | np.integer) and 1 <= value <= most):
        raise ScreamError(f"{name}: expected a whole number from 1 to {most}, got {value!r}")
    return int(value)
