"""Explore a plant under a given gain, then estimate and validate its model."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array, matrix, vector
from scream_ros.errors import ScreamError
from scream_ros.identification.background import BackgroundFit
from scream_ros.identification.excitation import CURE
from scream_ros.identification.fitting import Identification
from scream_ros.identification.holdout import fewest_samples
from scream_ros.identification.model import Model
from scream_ros.identification.pipeline import check_size, identify
from scream_ros.identification.probe import Probe
from scream_ros.identification.segments import LONGEST_BRIDGE, Segment
from scream_ros.identification.velocities import Pair
from scream_ros.models.costs import QuadraticCost, design_cost
from scream_ros.models.limits import Limits

DURATION = 30.0  # s, where neither a duration nor a horizon is given
SETTLE = 3.0  # s between the probe's end and the verdict, in which its effect dies away


class Explorer:
    """u = -K x + probe, called like a controller. States and commands are deviations.

    Args:
        dt: The period in seconds.
        Q, R: The cost that the model will be used, and so judged, with.
        amplitude: Of the probe, for each input; at most half the limit.
        K: A gain that holds the plant. None for a stable one.
        duration: Seconds to explore for. Raising it gives a better model.
        horizon: Seconds of the whole task, T steps. Without a `duration`, T^(2/3) explore.
        hold: Seconds that each random sign is kept. Raising it moves the plant further.
        u_max, u_min, du_max: As for a controller.
        x_min, x_max: The envelope; entries may be infinite. The probe fades out towards it.
        pairs: The indices of a position and of its velocity, for velocities that may lack a sensor.
        background: Fit in another process, so that no call waits. Otherwise one `learn` does.
    """

    def __init__(
        self,
        dt: float,
        Q: ArrayLike,
        R: ArrayLike,
        amplitude: ArrayLike,
        K: ArrayLike | None = None,
        *,
        duration: float | None = None,
        horizon: float | None = None,
        hold: float | None = None,
        seed: int = 0,
        u_max: ArrayLike | None = None,
        u_min: ArrayLike | None = None,
        du_max: ArrayLike | None = None,
        x_min: ArrayLike | None = None,
        x_max: ArrayLike | None = None,
        pairs: Sequence[Pair] = (),
        background: bool = True,
    ) -> None:
        weights = QuadraticCost(Q, R)
        n, m = len(weights.Q), len(weights.R)
        self.dt, self.cost = dt, design_cost(Q, R, n, m)
        self.K = np.zeros((m, n)) if K is None else matrix("K", K, (m, n))
        self.steps = exploration_steps(dt, duration, horizon, fewest_samples(n, m))
        check_size(n, m, self.steps)
        self.limits = Limits(m, dt, u_max, u_min, du_max)
        upper = np.full(n, np.inf if x_max is None else x_max, dtype=float)
        lower = np.full(n, -upper if x_min is None else x_min, dtype=float)
        self.probe = Probe(amplitude, self.limits, (lower, upper), dt, hold, seed)
        self.result: Identification | None = None
        self._background, self._pairs = background, pairs
        self._fit: BackgroundFit | None = None
        self._states, self._commands = np.empty((self.steps, n)), np.empty((self.steps, m))
        self._starts, self._step = [0], 0
        self._x, self._u, self._pending = np.zeros(n), np.zeros(m), False

    @property
    def phase(self) -> str:
        """`exploring`, then `estimating`, then `accepted` or `rejected`."""
        if self.result is not None:
            return "accepted" if self.result.accepted else "rejected"
        return "exploring" if self._step < self.steps else "estimating"

    @property
    def progress(self) -> float:
        return min(self._step / self.steps, 1.0)

    @property
    def model(self) -> Model | None:
        """The model, once it has passed validation."""
        return self.result.model if self.result is not None and self.result.accepted else None

    @property
    def message(self) -> str:
        """One line: the progress, or the verdict."""
        if self.result is None:
            total = f"{self.progress:.0%} of {self.steps * self.dt:g} s"
            return f"exploring: {total}" if self.progress < 1 else "estimating the model"
        if self.result.accepted:
            return self.result.message
        held_back = (
            f". The envelope or the limits cut the probe to {self.probe.delivered:.0%} of its "
            "amplitude: widen them, or give a stiffer gain"
        )
        hint = held_back if self.probe.delivered < 0.6 else ""
        cause = self.result.message.replace(CURE, "raise the amplitude")
        return f"model rejected, staying on the given gain: {cause}{hint}"

    def act(self, x: ArrayLike, setpoint: ArrayLike | None = None) -> Array:
        """Return the command for the state `x`. One that is not finite counts as a gap."""
        self.learn()
        try:
            self._x = vector("x", x, len(self._x))
            target = 0.0 if setpoint is None else vector("setpoint", setpoint, len(self._x))
        except ScreamError:
            self.gap()
            raise
        u = self.K @ (target - self._x)
        if self._step < self.steps:
            u = u + self.probe.next(self._x, u)
        self._u, self._pending = self.limits.clip(u, self._u), True
        return self._u.copy()

    def learn(self, applied: ArrayLike | None = None, readings: ArrayLike | None = None) -> None:
        """Finish the step. `applied` is the command that went out, if not the one returned.

        If the state was an observer's, give the sensors' own `readings`, with NaN for a velocity
        that has none: a model fitted to estimates would take on the observer's errors.
        """
        if not self._pending:
            return
        self._pending = False
        if applied is not None:
            self._u = vector("applied", applied, len(self._u))
        if self._step < self.steps:
            self._states[self._step] = self._x if readings is None else readings
            self._commands[self._step] = self._u
        self._step += 1
        if self._step == self.steps and self._background:
            self._fit = BackgroundFit(*self._job())
        if self.result is None and self._step >= self.steps + round(SETTLE / self.dt):
            if self._fit is None:
                self.result = identify(*self._job())
            else:
                self.result = self._fit.result

    def gap(self, missed: int | None = None, applied: ArrayLike | None = None) -> None:
        """Note that the next state does not follow the last.

        `missed` is how many states were lost, if the last command was held meanwhile. `applied`
        is the command now in force, if it is another.
        """
        self.learn()
        if applied is not None:
            self._u = vector("applied", applied, len(self._u))
        if missed and missed <= LONGEST_BRIDGE and 0 < self._step < self.steps - missed:
            lost = slice(self._step, self._step + missed)
            self._states[lost], self._commands[lost] = np.nan, self._u
            self._step += missed
        elif self._starts[-1] < self._step < self.steps:
            self._starts.append(self._step)

    def segments(self) -> list[Segment]:
        """What has been recorded so far."""
        edges = pairwise([*self._starts, min(self._step, self.steps)])
        return [(self._states[a:b], self._commands[a:b]) for a, b in edges if b > a]

    def _job(self) -> tuple[list[Segment], float, Array, Array, Array, list[Pair]]:
        lost = np.isnan(self._states).mean(axis=0)
        missing = [pair for pair in self._pairs if lost[pair[1]] > lost[pair[0]] + 0.1]
        return self.segments(), self.dt, self.cost.Q, self.cost.R, self.K, missing

    def close(self) -> None:
        """Stop an estimate that is under way."""
        if self._fit is not None:
            self._fit.close()


def exploration_steps(dt: float, duration: float | None, horizon: float | None, least: int) -> int:
    """How long to explore. Only a duration that was asked for can be too short."""
    for name, seconds in (("dt", dt), ("duration", duration), ("horizon", horizon)):
        if seconds is not None and not 0 < seconds < math.inf:
            raise ScreamError(f"{name}: expected a positive number of seconds, got {seconds}")
    if duration is None:
        return max(round(DURATION / dt if horizon is None else (horizon / dt) ** (2 / 3)), least)
    if round(duration / dt) < least:
        raise ScreamError(f"duration: {duration:g} s is too short; use at least {least * dt:g} s")
    return round(duration / dt)
