"""What every controller shares: feedback, limits, and recovery of the disturbance."""

import math
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array, matrix, vector
from scream_ros.control.costs import Cost, design_cost
from scream_ros.control.feedback import SPARE, Feedback
from scream_ros.control.learned import Learned, entry
from scream_ros.control.limits import Limits
from scream_ros.control.lqr import lqr
from scream_ros.control.system import LinearSystem
from scream_ros.control.upgrade import upgraded
from scream_ros.errors import ScreamError
from scream_ros.stateful import Snapshot, Stateful, prefixed, under

SNAPSHOT_FORMAT = 3  # rises whenever the name, shape or meaning of a snapshot's entry changes


@dataclass(frozen=True)
class Status:
    """The last step, for plots and diagnostics."""

    disturbance: Array  # the recovered w
    learned: Array  # what was added to the feedback
    weights: Array  # of the learners
    fade: float  # how much of the learned term is let through, 0 to 1
    reason: str  # why
    delay: float  # in steps: declared, or estimated
    model_fit: float  # the share of the state's change that the model explains, at most 1
    saturated: bool


class Controller(Stateful):
    """u = −K x̂ + v within limits. On its own v is zero, and this is LQR.

    A subclass supplies v through `_propose`, and improves it in `_update`.

    Args:
        system: The plant's model.
        Q, R: The cost xᵀQx + uᵀRu, as matrices or diagonals.
        K: A stabilising gain to build on, in place of the LQR gain for Q and R.
        u_max, u_min: Bounds on each input. `u_min` is −`u_max` unless given.
        du_max: Bound on each input's change per second.
        delay: Steps from a command to its effect, possibly fractional. It is compensated.
    """

    state: ClassVar[tuple[str, ...]] = (
        "frozen", "_authority", "_x", "_setpoint", "_sent", "_expected", "_follows", "_pending",
        "_w", "_recovered", "_v", "_wanted", "_u", "_applied", "_started",
    )  # fmt: skip

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        K: ArrayLike | None = None,
        u_max: ArrayLike | None = None,
        u_min: ArrayLike | None = None,
        du_max: ArrayLike | None = None,
        delay: float = 0,
    ) -> None:
        n, m = system.states, system.inputs
        self.system, self.delay = system, delay
        self.cost = design_cost(Q, R, n, m)
        self.K = lqr(system, Q, R)[0] if K is None else matrix("K", K, (m, n))
        self.limits = Limits(m, system.dt, u_max, u_min, du_max)
        self.feedback = Feedback(system, self.cost, self.K, delay)
        self._holding = self.feedback.holding()
        self._from_setpoint = self.K + self._holding
        self._from_state = -self.feedback.gain[:, :n]
        self._from_queue = -self.feedback.gain[:, n:]
        commands = self.feedback.queued + SPARE + 1
        self._predict = np.hstack([system.A, self.feedback.acting(commands)])
        self.frozen, self._authority = False, 1.0
        self._x, self._setpoint, self._expected, self._w = np.zeros((4, n))
        self._v, self._wanted, self._u, self._applied = np.zeros((4, m))
        self._sent = np.zeros(m * commands)  # the last commands, newest first
        self._follows = self._pending = self._recovered = False
        self._started = 1.0  # rises from 0 to 1 in the second after a `start`
        self._origin = np.zeros(n)

    @property
    def authority(self) -> float:
        """The share of v that is used, from 0 (plain feedback) to 1."""
        return self._authority

    @authority.setter
    def authority(self, share: float) -> None:
        if not 0 <= share <= 1:
            raise ScreamError(f"authority: expected 0 to 1, got {share}")
        self._authority = float(share)

    def step(self, x: ArrayLike, setpoint: ArrayLike | None = None) -> Array:
        """Act, then learn."""
        u = self.act(x, setpoint)
        self.learn()
        return u

    def act(
        self, x: ArrayLike, setpoint: ArrayLike | None = None, effort: ArrayLike | None = None
    ) -> Array:
        """Return the command for the state `x`. This is the quick half of a step.

        `setpoint` is the state to hold, zero by default. `effort` is what the actuator was
        measured to exert in the period just ended. A state that is not finite is refused, and
        counts as a gap.
        """
        if self._pending:
            self.learn()
        m = self.system.inputs
        try:
            x = _checked("x", x, self.system.states)
            target = self._origin if setpoint is None else _checked("setpoint", setpoint, x.size)
            exerted = None if effort is None else _checked("effort", effort, m)
        except ScreamError:
            self.gap()
            raise
        self._recovered = self._follows
        if not self._follows:
            self._w = self._origin
        elif exerted is None:
            self._w = x - self._expected
        else:
            self._w = x - self.system.A.dot(self._x) - self.system.B.dot(exerted)
        self._x, self._setpoint, self._pending = x, target, True
        u = self._from_state.dot(x)
        if self.feedback.queued:
            u += self._from_queue.dot(self._sent[: m * self.feedback.queued])
        if setpoint is not None:
            u += self._from_setpoint.dot(target)
        self._v = self._propose()
        if self._authority < 1:
            self._v = self._authority * self._v
        self._wanted = u + self._v
        self._u = self.limits.clip(self._guard(self._wanted), self._sent[:m])
        return self._u.copy()

    def learn(self, applied: ArrayLike | None = None, cost: Cost | None = None) -> None:
        """Finish the step. This is the slow half.

        `applied` is the command that really went out, if it was not the one returned. `cost` is
        this step's cost, if it is not the one given at construction.
        """
        if not self._pending:
            return
        m = self.system.inputs
        u = self._u if applied is None else _checked("applied", applied, m)
        known = np.concatenate((self._x, u, self._sent[:-m]))
        self._sent, self._expected = known[self.system.states :], self._predict.dot(known)
        self._applied, self._follows, self._pending = u, True, False
        if self._started < 1:
            self._started = min(1.0, self._started + self.system.dt)
        self._update(self.cost if cost is None else cost)

    def gap(self, missed: int | None = None, applied: ArrayLike | None = None) -> None:
        """Note that the next state does not follow the last. What was learned is kept.

        `missed` is the number of periods that passed with no state, if time itself went on.
        `applied` is the command that was in force meanwhile, if it was not the last one.
        """
        self.learn()
        m = self.system.inputs
        if missed or applied is not None:
            held = self._sent[:m] if applied is None else _checked("applied", applied, m)
            steps = min(missed or self._sent.size, self._sent.size // m)
            self._sent = np.concatenate((np.tile(held, steps), self._sent))[: self._sent.size]
        self._follows = False
        self._interrupt(missed)

    def start(self, applied: ArrayLike) -> None:
        """Take over a robot on which the command `applied` is in force.

        What was learned is kept, and fades in. The next command owes nothing else to the past.
        """
        self.gap(applied=applied)
        self._started = 0.0

    def learned(self) -> Learned:
        """Return what was learned, in the form that later releases read too."""
        return {}

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Continue from what `learned` returned, or refuse it and change nothing."""

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state. It holds `learned()` too, for other releases."""
        heading = {"format": np.array(SNAPSHOT_FORMAT), "command": self._sent[: self.system.inputs]}
        return deepcopy(heading) | super().snapshot() | prefixed("learned.", self.learned())

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Continue from a snapshot: bit for bit, or from the learning in another release's."""
        if snapshot.get("format") == SNAPSHOT_FORMAT:
            return self._restore(snapshot)
        snapshot = snapshot if "format" in snapshot else upgraded(snapshot)
        applied = entry(snapshot, "command", (self.system.inputs,))
        settings = bool(entry(snapshot, "frozen")), float(entry(snapshot, "authority"))
        self.adopt(under("learned.", snapshot))
        self.frozen, self.authority = settings
        self.gap(applied=applied)

    def _restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        super().restore(snapshot)

    def reset(self) -> None:
        """Forget all that was learned. The commands on their way, and the settings, are kept."""
        self.gap()
        self._forget()

    def status(self) -> Status:
        return Status(
            disturbance=self._w.copy(),
            learned=self._v.copy(),
            weights=np.zeros(0),
            fade=self._authority,
            reason="not supervised",
            delay=self.delay,
            model_fit=float("nan"),
            saturated=bool((self._wanted != self._u).any()),
        )

    def _propose(self) -> Array:
        """Return v, given `_x` and, if `_recovered`, the disturbance `_w` that led to it."""
        return np.zeros(self.system.inputs)

    def _guard(self, wanted: Array) -> Array:
        """Return the command to put through the limits."""
        return wanted

    def _update(self, cost: Cost) -> None:
        """Learn from the step just taken, unless `frozen`."""

    def _interrupt(self, missed: int | None) -> None:
        """Carry the recent history across a gap, or drop it."""

    def _forget(self) -> None:
        """Return to the state of knowing nothing."""


def _checked(name: str, value: ArrayLike, size: int) -> Array:
    array = np.array(value, dtype=float)
    if array.shape != (size,):
        array = vector(name, array.ravel(), size)
    if not math.hypot(*array.tolist()) < 1e50:  # larger values would overflow in the learners
        raise ScreamError(f"{name}: every entry must be finite and below 1e50")
    return array
