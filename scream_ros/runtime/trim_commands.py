"""What to send in trim: the reference, with the learned correction or without it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.runtime import events
from scream_ros.runtime.commands import Commands
from scream_ros.runtime.design import Design
from scream_ros.runtime.reference import Reference
from scream_ros.runtime.trim_law import nearest
from scream_ros.safety.bounds import Bounds

FADE = 0.5  # seconds in which a correction that was in force dies away


class TrimCommands(Commands):
    """Sends r + v, where v is the law's correction plus what is left of the one before a start.

    The law's own begins at zero, and is zero while the reference is passed through. So no change
    between the two makes the command jump.

    Attributes:
        u: The correction v in the command that is in force, whoever sent it.
    """

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        robot, law = design.robot, design.law.trim
        assert robot.trim and law
        self._robot, self._law, self._limit = robot, law, robot.trim.limit
        self.reference = Reference(robot, law.preview_steps)
        self._unlimited = bool(np.isinf([robot.u_min, robot.u_max, robot.du_max]).all())
        self._trims = self._exact = False  # exact: no bound has altered the last command
        self._left, self._share = self.u, 0.0
        self._command: Array | None = None  # the last
        self._row: Sequence[float] | None = None  # a sample that the reference has yet to go on to
        self._measured: Array = self.u
        self._overdue = max(robot.safety.stale_after / 4, 2.5 * robot.dt)
        self._sampled, self._sent = math.inf, -math.inf
        self._unanswered = 0  # references since the last sample

    # What arrives.

    def read(self, sample: events.Sample) -> None:
        """Call this after the estimator has read the sample."""
        self._row, self._sampled, self._unanswered = sample.row, sample.time, 0
        self._measured, reference = self.design.estimator.last.x, self.reference
        if reference.trajectory and not reference.path:
            reference.play(reference.trajectory, self._measured)

    def take(
        self,
        event: events.Reference | events.Trajectory,
        in_force: Sequence[float] | None,
        state_is_fresh: bool,
    ) -> None:
        """A trajectory starts from the reference in force, else from where the robot is."""
        self._sampled, self._unanswered = min(self._sampled, event.time), self._unanswered + 1
        if isinstance(event, events.Reference):
            self.reference.take(event)
        elif in_force is not None:
            self.reference.play(event, np.array(in_force) - self.u)
        else:
            self.reference.play(event, self._measured if state_is_fresh else None)

    def overrule(self, values: Sequence[float]) -> None:
        """Take another's command. It may be a second trim's, whose correction we would fade."""
        v = np.array(values) - self.reference.values
        self.u = v if (np.abs(v) <= self._limit).all() else np.zeros(len(v))
        self.reference.drop("no reference since another node's command")

    def stopped(self) -> None:
        """Note that the safe command has gone out."""
        if not self._robot.safety.repeats_last:
            self.u = np.zeros(len(self.u))

    def overdue(self, event: events.Event, state_is_fresh: bool) -> bool:
        """Whether this event is to be answered, since no sample comes to carry the reference."""
        now = event.time
        if isinstance(event, events.BadState):
            return True
        if now - self._sampled <= self._overdue or (state_is_fresh and self._unanswered < 2):
            return False
        if isinstance(event, events.Reference):  # unless it is part of a backlog
            return now - event.arrived <= self._overdue
        if isinstance(event, events.Tick):
            return now - self._sent >= self._robot.safety.tick / 2
        return isinstance(event, events.Trajectory)

    # What is sent.

    def start(self, in_force: Sequence[float] | None, fallback: bool) -> None:
        """Begin from the command in force: to trim, or as the `fallback`, to pass through."""
        self._command = None if in_force is None else np.array(in_force)
        self._left = self.u = np.zeros(len(self.u)) if in_force is None else self.u
        self._trims, self._share, self._exact = not fallback, float(self.u.any()), True
        self.reference.pause()
        if self._trims:
            self._law.start()

    def answer(self) -> list[float]:
        reference, row, periods = self.reference, self._row, self.design.estimator.last.periods
        self._row, self._sent = None, self._sampled
        if row:
            reference.step(self._sampled, int(row[0]), row[-1])
        shift = reference.shift if self._trims else None
        command = reference.values if shift is None else reference.values + shift
        if self._trims:
            if periods != 1:
                self._law.gap(periods - 1 if periods else None)
            command = self._law.act(self._measured, command, reference.preview)
        if self._share or not self._exact or (shift is not None and not self._within(command)):
            command = self._blend(command - reference.values, self._robot.dt)
        values: list[float] = command.tolist()
        if not math.isfinite(sum(values)):
            raise ArithmeticError(f"the command is {values}")
        self._command = command
        return values

    def finish(self, row: Sequence[float]) -> None:
        assert self._command is not None
        self.u = self._command - self.reference.values
        self.reference.prepare()
        self.design.estimator.advance(self.u)
        if self._trims:
            self._law.learn(None if self._exact else self._command - self._share * self._left)
        self.actuators.count(self._command, (), row)

    def coast(self, now: float) -> list[float]:
        """The command between samples. The law's correction stays as it was."""
        seconds, self._sent = min(now - self._sent, 2 * self._robot.safety.tick), now
        self.reference.coast(now, seconds)
        kept = self.u - self._share * self._left if self._trims else 0 * self.u
        self._command = self._blend(kept, seconds)
        self.u, self._exact = self._command - self.reference.values, False
        self.reference.prepare()
        return list(self._command.tolist())

    def _within(self, command: Array) -> bool:
        """Whether `_blend` would surely leave the command alone. This is quicker to find out."""
        triples = zip(command.tolist(), self.reference.values.tolist(), self._limit.tolist())
        return self._unlimited and all(abs(u - r) <= limit for u, r, limit in triples)

    def _blend(self, own: Array, seconds: float) -> Array:
        """r + v, for the v nearest to own + share · left that keeps the law's own `Bounds`.

        For speeds, v is zero while r is: a robot that is told to stand gets just that.
        """
        robot, r = self._robot, self.reference.values
        self._share = max(self._share - min(seconds, robot.safety.tick + robot.dt) / FADE, 0.0)
        wanted = own + self._share * self._left
        v = np.clip(wanted, -self._limit, self._limit)
        most = robot.du_max * (math.inf if self._command is None else max(seconds, 1e-9))
        before = r if self._command is None else nearest(self._command - self.u, r, robot.wrap)
        v = Bounds(robot.u_min, robot.u_max, most).admit(v, self.u, r, r - before)
        if self._law.parks(r):
            v, self._share = 0 * v, 0.0
        self._exact = bool((v == wanted).all())
        return r + v
