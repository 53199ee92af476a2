"""Scream.Control: feedback, plus a learned response to past disturbances."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scream_ros.arrays import Array
from scream_ros.control.controller import Controller, Status
from scream_ros.control.costs import Cost
from scream_ros.control.delay import DelayEstimator
from scream_ros.control.learned import Learned, entry
from scream_ros.control.learners import Learners
from scream_ros.control.policy import History, Taps
from scream_ros.control.recovery import Recovery
from scream_ros.control.supervisor import Supervisor
from scream_ros.control.system import LinearSystem
from scream_ros.control.tuning import DEFAULT, Tuning
from scream_ros.control.unstable import UnstableModes
from scream_ros.errors import ScreamError


class ScreamControl(Controller):
    """u = −K x̂ + M φ, where φ is the recent disturbance and Scream learns M.

    It needs no tuning. The options are those of `Controller`.
    """

    state = (
        *Controller.state, "taps", "history", "learners", "supervisor", "recovery", "estimator",
        "_steps", "_own",
    )  # fmt: skip

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        tuning: Tuning = DEFAULT,
        **options: Any,
    ) -> None:
        super().__init__(system, Q, R, **options)
        n, m = system.states, system.inputs
        self.tuning, self.taps = tuning, Taps(self.feedback, tuning)
        # From a step's [x, u, setpoint] to its [x, u] measured from the setpoint.
        self._to_error = np.vstack([np.eye(n + m), -np.hstack([np.eye(n), self._holding.T])])
        self._modes = UnstableModes(system, self.limits, self.taps.span)
        self.recovery = Recovery(self._modes, self.limits, self.taps.span)
        self._forget()

    def status(self) -> Status:
        reason = self.supervisor.reason or ("frozen" if self.frozen else "learning")
        return replace(
            super().status(),
            weights=self.learners.ensemble.hedge.weights.copy(),
            fade=self.authority * self.supervisor.authority.share,
            reason="recovering: the unstable mode comes first" if self.recovery.left else reason,
            delay=self.learners.feedback.delay,
            model_fit=self.estimator.fit,
        )

    def start(self, applied: ArrayLike) -> None:
        super().start(applied)
        self.recovery = Recovery(self._modes, self.limits, self.taps.span)

    def learned(self) -> Learned:
        found = {"delay": self.learners.feedback.delay, "trust": self.supervisor.trust}
        scalars = {name: np.array(float(value)) for name, value in found.items()}
        return self.taps.learned() | self.learners.learned() | scalars

    def adopt(self, learned: Mapping[str, Any]) -> None:
        with self._unchanged_if_refused():
            self.taps.adopt(learned)
            self._forget()
            self.estimator.adopt(float(entry(learned, "delay")))
            self._assume(self.estimator.delay)
            self.learners.adopt(learned)
            self.supervisor.adopt(
                *(float(entry(learned, key)) for key in ("trust", "feedback_cost"))
            )

    def _restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        with self._unchanged_if_refused():
            # The shapes of the learners' state depend on the delay that was in use.
            self.estimator.adopt(float(entry(snapshot, "estimator.delay")))
            self._assume(self.estimator.delay)
            super()._restore(snapshot)

    @contextmanager
    def _unchanged_if_refused(self) -> Iterator[None]:
        delay, before = self.learners.feedback.delay, self.snapshot()
        try:
            yield
        except ScreamError:
            self._assume(delay)
            super()._restore(before)
            raise

    def _forget(self) -> None:
        n, m, taps = self.system.states, self.system.inputs, self.taps
        self.history = History(taps)
        self.learners = Learners(self.feedback, taps, self.tuning)
        self.supervisor = self._new_supervisor()
        self.estimator = DelayEstimator(self.feedback, taps.span)
        self._steps = np.zeros((taps.steps, 2 * (n + m)))  # rows of [x, u, setpoint, v]
        self._own: Array = np.zeros(m)
        self._costs: dict[int, Cost] = {}
        self._assume(self.delay)

    def _new_supervisor(self) -> Supervisor:
        return Supervisor(self.learners.rollout, self.limits, self._modes, self.taps.span)

    def _assume(self, delay: float) -> None:
        """Recover, predict and learn as if commands took `delay` steps."""
        n, m = self.system.states, self.system.inputs
        if delay != self.learners.feedback.delay:
            self.learners = self.learners.moved_to(self.feedback.delayed(delay))
            self.supervisor.restart(self.learners.rollout)
        feedback = self.learners.feedback
        self._predict = np.hstack([self.system.A, feedback.acting(self._sent.size // m)])
        # What the prediction over this delay adds to the feedback for the declared one.
        self._correction = np.zeros((m, n + self._sent.size))
        self._correction[:, : len(self.feedback.closed)] += self.feedback.gain
        self._correction[:, : len(feedback.closed)] -= feedback.gain

    def _propose(self) -> Array:
        history, learners, authority = self.history, self.learners, self.supervisor.authority
        history.push(self._w if self._recovered else learners.expected(history.phi))
        v = learners.ensemble.decision.reshape(self.system.inputs, -1).dot(history.phi)
        if self.tuning.supervised:
            v = authority.admit(v, self._x - self._setpoint)
        self._own = v
        if learners.feedback.delay == self.delay:
            return v
        # This part outlasts a release: a loop that saturates needs its phase margin most.
        return v + authority.ceiling * self._correction.dot(np.concatenate((self._x, self._sent)))

    def _guard(self, wanted: Array) -> Array:
        if not (self.tuning.supervised and self._authority and self.recovery.needed(wanted)):
            return wanted
        ahead = self.learners.feedback.ahead
        x = ahead.dot(np.concatenate((self._x, self._sent))[: ahead.shape[1]])
        return wanted + self._authority * (self.recovery.command(x, wanted) - wanted)

    def _update(self, cost: Cost) -> None:
        step = self.history.filled - 1
        own = self._own if self._authority == 1 else self._authority * self._own
        np.concatenate((self._x, self._applied, self._setpoint, own), out=self._steps[step])
        if cost is not self.cost:
            self._costs[step] = cost
        checked = self.limits.rate_limited or self._applied is not self._u
        self.supervisor.step(self._wanted, self._applied if checked else None)
        if step + 1 == self.taps.steps:
            self._end_epoch()

    def _end_epoch(self) -> None:
        history, steps, m = self.history, self._steps, self.system.inputs
        costs = [self._costs.get(i, self.cost) for i in range(len(steps))] if self._costs else None
        history.filled, self._costs = 0, {}
        if history.silent():  # nothing to learn from, and decay would end in denormal numbers
            if history.power:  # what the supervisor knew of the disturbance is over too
                self.supervisor = self._new_supervisor()
            self._rest()
            return
        if self.tuning.supervised:
            self.recovery.observe(steps[-1, : self.system.states + m], self.supervisor.tick)
            errors = steps[:, :-m].dot(self._to_error)
            self.supervisor.update(errors, steps[:, -m:], costs, self.learners.steady)
        if self.frozen:
            return
        self.learners.update(history.log, history.phi, costs)
        if self.tuning.estimate_delay:
            self.estimator.update(steps[:, : self.system.states + m])
            if self.estimator.delay != self.learners.feedback.delay:
                self._assume(self.estimator.delay)

    def _interrupt(self, missed: int | None) -> None:
        if missed is not None and missed <= self.taps.span:
            for _ in range(missed):
                self.history.coast(self.learners.expected(self.history.phi))
            self.estimator.restart()
        else:
            self._rest()
            self.supervisor.authority.restart()

    def _rest(self) -> None:
        self._costs = {}
        self.history.restart()
        self.learners.restart()
        self.estimator.restart()
        self.supervisor.restart(self.learners.rollout)
