"""How much say the learned term has: what the operator set, unless a trial is running."""

from __future__ import annotations

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.law import Law
from scream_ros.runtime.trial import Trial, settling_time


class Tuning:
    """Each method is given the law, which a model that is found replaces.

    Attributes:
        asked: The operator's last setting.
        trial: The last trial, which may still be `running`.
    """

    def __init__(self) -> None:
        self.asked = events.Tune(0.0, False, None)
        self.trial: Trial | None = None

    @property
    def running(self) -> Trial | None:
        return None if self.trial is None or self.trial.over else self.trial

    def set(self, law: Law, asked: events.Tune) -> None:
        """A new setting ends a trial, which then ramps to it."""
        self.asked = asked
        if trial := self.running:
            trial.stop(asked.authority)
        law.tune(asked.frozen, trial.authority if trial else asked.authority)

    def start_trial(self, law: Law, dt: float, seed: int) -> Trial:
        assert law.learner
        status = law.learner.status()
        if not status.fade > 0:
            raise ScreamError(f"no learned term is in use: {status.reason}")
        settling = settling_time(law.controller.feedback) if law.controller else 0.0
        self.trial = Trial(dt, settling, law.learner.authority, seed)
        return self.trial

    def count(self, law: Law, error: Array, cost: float) -> None:
        """Take a step of the trial that is running."""
        assert self.trial
        self.trial.count(error, cost)
        law.tune(self.asked.frozen, self.trial.authority)

    def stop_trial(self, law: Law, at_once: bool = False) -> None:
        if trial := self.running:
            trial.stop(at_once=at_once)
            law.tune(self.asked.frozen, trial.authority)
