"""Scream.Control: feedback, plus a learned response to past disturbances."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.control.controller import Controller, Status
from scream_ros.control.costs import Cost
from scream_ros.control.learners import Learners
from scream_ros.control.policy import Taps
from scream_ros.control.rollout import Rollout
from scream_ros.control.system import LinearSystem
from scream_ros.control.tuning import DEFAULT, Tuning


class ScreamControl(Controller):
    """u = −K x̂ + M φ. The options are those of `Controller`."""

    state = (*Controller.state, "_learners", "_phi", "_history", "_disturbances", "_filled")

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
        self.tuning = tuning
        self.taps = Taps(self.feedback, tuning.plain_taps, tuning.slow_taps, tuning.reach)
        self.rollout = Rollout(self.feedback, int(np.clip(round(tuning.epoch / system.dt), 2, 16)))
        self._inject = self.taps.inject @ self.taps.L
        self._forget()

    def _forget(self) -> None:
        self._learners = Learners(self.feedback, self.taps, self.rollout, self.tuning)
        self._phi = np.zeros(self.taps.size)
        self._history = np.zeros((self.rollout.steps, self.taps.size))
        self._disturbances = np.zeros((self.rollout.steps, self.system.states))
        self._filled = 0

    def _propose(self) -> Array:
        self._history[self._filled] = self._phi
        self._disturbances[self._filled] = self._w
        self._filled += 1
        self._phi = self.taps.shift.dot(self._phi) + self._inject.dot(self._w)
        v = self._learners.ensemble.decision.reshape(self.system.inputs, -1).dot(self._phi)
        size, bound = v.dot(self.feedback.Sigma).dot(v), self.tuning.bound * self._learners.peak
        return v if size <= bound else v * np.sqrt(bound / size)

    def _update(self, cost: Cost) -> None:
        if self._filled == self.rollout.steps:
            self._filled = 0
            if not self.frozen:
                w = self._disturbances
                self._learners.update(self._history, w, w.dot(self.taps.L.T), None)

    def status(self) -> Status:
        return replace(super().status(), weights=self._learners.ensemble.hedge.weights.copy())
