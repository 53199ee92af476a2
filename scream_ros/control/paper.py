"""OGD.Control, Ader.Control and Scream.Control as the paper states them, for study.

They have no supervisor. On a robot, use `ScreamControl`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.compensation.paper import PaperCompensator
from scream_ros.control.baseline import Baseline
from scream_ros.control.controller import Controller
from scream_ros.control.stability import PaperTuning
from scream_ros.errors import ScreamError
from scream_ros.learning import OGD, Ader, Learner, Problem, Scream
from scream_ros.models.system import LinearSystem

PAPER_CONTROLLERS: dict[str, Callable[[Problem], Learner]] = {
    "OGD.Control": OGD,
    "Ader.Control": Ader,
    "Scream.Control": Scream,
}


class PaperControl(Controller):
    """u_t = −K x_t + Σ M^[i] w_{t−i}. `name` picks the learner; the options are `Baseline`'s."""

    def __init__(
        self,
        name: str,
        system: LinearSystem,
        Q: ArrayLike,
        R: ArrayLike,
        tuning: PaperTuning,
        **options: Any,
    ) -> None:
        if name not in PAPER_CONTROLLERS:
            raise ScreamError(f"name: expected one of {', '.join(PAPER_CONTROLLERS)}, got '{name}'")
        baseline = Baseline(system, Q, R, **options)
        self.name, self.tuning = name, tuning
        self.problem = tuning.problem(system, baseline.feedback.K, baseline.feedback.cost)
        learner = partial(PAPER_CONTROLLERS[name], self.problem)
        self._term = PaperCompensator(baseline.feedback, learner, tuning.H, tuning.h)
        super().__init__(baseline, self._term)

    @property
    def policy(self) -> Array:
        """M, of shape (H, inputs, states)."""
        return self._term.policy
