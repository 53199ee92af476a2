"""The wiring of every controller: estimate w, add v to the baseline's u, and make it safe."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array, rows, vector
from scream_ros.compensation.compensator import Compensator
from scream_ros.control.baseline import Baseline
from scream_ros.control.tracking import Tracking
from scream_ros.control.upgrade import upgraded
from scream_ros.errors import ScreamError
from scream_ros.estimation.delay import SPARE, DelayEstimator
from scream_ros.estimation.disturbance import DisturbanceEstimator
from scream_ros.learned import Learned, entry
from scream_ros.models.costs import Cost
from scream_ros.models.period import Period
from scream_ros.safety.supervisor import Supervisor
from scream_ros.stateful import Snapshot, Stateful, prefixed, under

SNAPSHOT_FORMAT = 5  # rises whenever the name, shape or meaning of a snapshot's entry changes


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


def checked_authority(share: float) -> float:
    if not 0 <= share <= 1:
        raise ScreamError(f"authority: expected 0 to 1, got {share}")
    return float(share)


class Controller(Stateful):
    """u = baseline + v, within limits. The compensator proposes v, and the supervisor admits it.

    Data flows one way, and no part knows another. The parts after the compensator are optional.
    """

    state = (
        "frozen", "_authority", "_pending", "_x", "_setpoint", "_w", "_v", "_added", "_wanted",
        "_u", "disturbance", "compensator", "supervisor", "delay_estimator", "tracking", "_period",
    )  # fmt: skip

    def __init__(
        self,
        baseline: Baseline,
        compensator: Compensator,
        supervisor: Supervisor | None = None,
        delay_estimator: DelayEstimator | None = None,
        tracking: Tracking | None = None,
    ) -> None:
        self.baseline, self.compensator, self.tracking = baseline, compensator, tracking
        self.supervisor, self.delay_estimator = supervisor, delay_estimator
        self.feedback = self._loop = feedback = baseline.feedback  # as declared, and as found
        self.system, self.cost, self.K = feedback.system, feedback.cost, feedback.K
        self.delay, self.limits = feedback.delay, baseline.limits
        spare = SPARE if delay_estimator else 0
        self.disturbance = DisturbanceEstimator(self.system, self.delay, spare)
        self.frozen, self._authority, self._pending = False, 1.0, False
        self._period = Period(compensator.steps, self.cost, baseline.holding)
        self._x = self._setpoint = self._w = self._origin = np.zeros(self.system.states)
        self._v = self._added = self._wanted = self._u = np.zeros(self.system.inputs)

    @property
    def authority(self) -> float:
        """The share of v that is used, from 0 (plain feedback) to 1."""
        return self._authority

    @authority.setter
    def authority(self, share: float) -> None:
        self._authority = checked_authority(share)

    def step(
        self, x: ArrayLike, setpoint: ArrayLike | None = None, preview: ArrayLike | None = None
    ) -> Array:
        """Act, then learn."""
        u = self.act(x, setpoint, preview=preview)
        self.learn()
        return u

    def act(
        self,
        x: ArrayLike,
        setpoint: ArrayLike | None = None,
        effort: ArrayLike | None = None,
        preview: ArrayLike | None = None,
    ) -> Array:
        """Return the command for the state `x`. This is the quick half of a step.

        `setpoint` is the state to hold, zero by default. `effort` is what the actuator was
        measured to exert in the period just ended. `preview` holds the next steps' setpoints as
        rows. A state that is not finite is refused, and counts as a gap.
        """
        if self._pending:
            self.learn()
        try:
            x = _checked("x", x, self.system.states)
            target = None if setpoint is None else _checked("setpoint", setpoint, x.size)
            exerted = None if effort is None else _checked("effort", effort, self.system.inputs)
            coming = None if preview is None else rows("preview", preview, x.size)
        except ScreamError:
            self.gap()
            raise
        supervisor, sent, share = self.supervisor, self.disturbance.line.sent, self._authority
        self._x, self._setpoint = x, self._origin if target is None else target
        w = self.disturbance.recover(x, exerted)
        u = self.baseline.command(x, target, sent)
        seen, feedforward, tracking = w, None, self.tracking
        if tracking and (tracking.engaged or target is not None or coming is not None):
            seen = tracking.disturbance(w, self._setpoint)
            feedforward = tracking.feedforward(self._setpoint, coming)
        v = self.compensator.propose(seen, x, self._setpoint)
        if supervisor:
            if w is not None:
                supervisor.note(w, self.disturbance.acting, exerted)
            v = supervisor.admit(v, u, x if target is None else x - target, share)
        self._v = self._added = v if share == 1 else share * v
        if self._loop is not self.feedback or feedforward is not None:
            self._added = self._v + share * self._unfiltered(x, sent, feedforward)
        self._wanted = u = u + self._added
        if supervisor:
            u = supervisor.recover(u, share)
        self._u, self._pending = self.limits.clip(u, sent[0]), True
        self._w = self._origin if w is None else w
        return self._u.copy()

    def _unfiltered(self, x: Array, sent: Array, feedforward: Array | None) -> Array:
        """Return what is added outside the filter, and so is scaled by the trust alone.

        Predicting over a found delay outlasts a release, since saturation needs the margin most.
        A setpoint's feedforward closes no loop.
        """
        term = 0 * self._v if feedforward is None else feedforward
        if self._loop is not self.feedback:
            term = term + self.feedback.effort(x, sent) - self._loop.effort(x, sent)
        return self.supervisor.ceiling * term if self.supervisor else term

    def learn(self, applied: ArrayLike | None = None, cost: Cost | None = None) -> None:
        """Finish the step. This is the slow half.

        `applied` is the command that really went out, if it was not the one returned. `cost` is
        this step's cost, if it is not the one given at construction.
        """
        if not self._pending:
            return
        u = self._u if applied is None else _checked("applied", applied, self.system.inputs)
        self._pending = False
        self.disturbance.advance(u)
        if self.supervisor:
            self.supervisor.watch(
                self._wanted, None if u is self._u and not self.limits.rate_limited else u
            )
        self.compensator.advance(not self.frozen, None if cost is self.cost else cost)
        cost = self.cost if cost is None else cost
        if self._period.add(self._x, u, self._setpoint, self._v, self._wanted, cost):
            self._update(self._period)

    def _update(self, period: Period) -> None:
        if self.compensator.at_rest:
            self._interrupt(None, fade=False)
            return self.supervisor.rest() if self.supervisor else None
        if self.supervisor:
            # Keeping up with a setpoint, too, spends before it saves.
            ahead = self.compensator.repeats or bool(self.tracking and self.tracking.moving)
            self.supervisor.update(period, ahead)
        if not self.frozen:
            self.compensator.update(period)
            if self.delay_estimator:
                self.delay_estimator.update(period.steps)
                self._assume(self.delay_estimator.delay)

    def gap(self, missed: int | None = None, applied: ArrayLike | None = None) -> None:
        """Note that the next state does not follow the last. What was learned is kept.

        `missed` is the number of periods that passed with no state, if time itself went on.
        `applied` is the command that was in force meanwhile, if it was not the last one.
        """
        self.learn()
        held = None if applied is None else _checked("applied", applied, self.system.inputs)
        self.disturbance.gap(missed, held)
        self._interrupt(missed, fade=True)

    def start(self, applied: ArrayLike) -> None:
        """Take over a robot on which the command `applied` is in force.

        What was learned is kept, and fades in. The next command owes nothing else to the past.
        """
        self.gap(applied=applied)
        self.compensator.start()
        if self.supervisor:
            self.supervisor.start(self.disturbance.line.sent[0].copy())

    def reset(self) -> None:
        """Forget all that was learned. The commands on their way, and the settings, are kept."""
        self.gap()
        for part in (self.compensator, self.supervisor, self.delay_estimator):
            if part:
                part.forget()
        self._assume(self.delay)

    def status(self, names: Sequence[str] = ()) -> Status:
        """`names` are the states', for the reason to name a joint by."""
        supervisor, estimator = self.supervisor, self.delay_estimator
        idle = "frozen" if self.frozen else "learning"
        return Status(
            disturbance=self._w.copy(),
            learned=self._added.copy(),
            weights=self.compensator.weights,
            fade=self._authority * (supervisor.share if supervisor else 1.0),
            reason=(supervisor.reason(self._authority, names) or idle)
            if supervisor
            else "not supervised",
            delay=self._loop.delay,
            model_fit=estimator.fit if estimator else math.nan,
            saturated=bool((self._wanted != self._u).any()),
        )

    def learned(self) -> Learned:
        """Return what was learned, in the form that later releases read too."""
        found = {"delay": np.array(float(self._loop.delay))} if self.delay_estimator else {}
        judged = self.supervisor.learned() if self.supervisor else {}
        return self.compensator.learned() | found | judged

    def adopt(self, learned: Mapping[str, Any]) -> None:
        """Continue from what `learned` returned, or refuse it and change nothing."""
        with self._unchanged_if_refused():
            self.reset()
            self._adopt_delay(learned)
            self.compensator.adopt(learned)
            if self.supervisor:
                self.supervisor.adopt(learned)

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state. It holds `learned()` too, for other releases."""
        heading = {
            "format": np.array(SNAPSHOT_FORMAT),
            "command": self.disturbance.line.sent[0].copy(),
        }
        return heading | super().snapshot() | prefixed("learned.", self.learned())

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Continue from a snapshot: bit for bit, or from the learning in another release's."""
        if snapshot.get("format") == SNAPSHOT_FORMAT:
            with self._unchanged_if_refused():
                self._adopt_delay(under("learned.", snapshot))  # the parts' shapes depend on it
                return super().restore(snapshot)
        snapshot = snapshot if "format" in snapshot else upgraded(snapshot)
        applied = entry(snapshot, "command", (self.system.inputs,))
        settings = bool(entry(snapshot, "frozen")), float(entry(snapshot, "authority"))
        self.adopt(under("learned.", snapshot))
        self.frozen, self.authority = settings
        self.gap(applied=applied)

    def _interrupt(self, missed: int | None, fade: bool) -> None:
        if self.delay_estimator:
            self.delay_estimator.restart()
        if not self.compensator.interrupt(missed):
            self._period.restart()
            if self.tracking and fade:
                self.tracking.restart()
            if self.supervisor and fade:
                self.supervisor.interrupt()

    def _assume(self, delay: float) -> None:
        """Recover, predict, learn and judge as if commands took `delay` steps."""
        if delay != self._loop.delay:
            self._loop = self.feedback if delay == self.delay else self.feedback.delayed(delay)
            self.disturbance.line.assume(delay)
            for part in (self.compensator, self.supervisor, self.tracking):
                if part:
                    part.assume(self._loop)

    def _adopt_delay(self, learned: Mapping[str, Any]) -> None:
        if self.delay_estimator:
            self.delay_estimator.adopt(float(entry(learned, "delay")))
            self._assume(self.delay_estimator.delay)

    @contextmanager
    def _unchanged_if_refused(self) -> Iterator[None]:
        delay, before = self._loop.delay, super().snapshot()
        try:
            yield
        except ScreamError:
            self._assume(delay)
            super().restore(before)
            raise


def _checked(name: str, value: ArrayLike, size: int) -> Array:
    array = np.array(value, dtype=float)
    if array.shape != (size,):
        array = vector(name, array.ravel(), size)
    if not math.hypot(*array.tolist()) < 1e50:  # larger values would overflow in the learners
        raise ScreamError(f"{name}: every entry must be finite and below 1e50")
    return array
