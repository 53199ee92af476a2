"""Scream.Control: feedback, plus a learned and supervised response to past disturbances."""

from typing import Any

from numpy.typing import ArrayLike

from scream_ros.compensation.scream import ScreamCompensator
from scream_ros.compensation.tuning import DEFAULT, Tuning
from scream_ros.control.baseline import Baseline
from scream_ros.control.controller import Controller
from scream_ros.control.tracking import Tracking
from scream_ros.estimation.delay import DelayEstimator
from scream_ros.models.system import LinearSystem
from scream_ros.safety.supervisor import Supervisor


class ScreamControl(Controller):
    """u = −K x̂ + M φ, where φ is the recent disturbance and Scream learns M.

    It needs no tuning. The options are those of `Baseline`.
    """

    def __init__(
        self,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        *,
        tuning: Tuning = DEFAULT,
        **options: Any,
    ) -> None:
        baseline = Baseline(system, Q, R, **options)
        feedback, self.tuning = baseline.feedback, tuning
        compensator = ScreamCompensator(feedback, tuning)
        horizon, steps = compensator.taps.horizon, compensator.steps
        supervisor = Supervisor(feedback, baseline.limits, horizon, steps, tuning.without)
        super().__init__(
            baseline,
            compensator,
            supervisor if tuning.supervised else None,
            DelayEstimator(feedback, horizon) if tuning.estimate_delay else None,
            Tracking(feedback, horizon, compensator.taps.ahead),
        )
