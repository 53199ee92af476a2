"""Does a log confirm a given model, contradict it, or say too little?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.errors import ScreamError
from scream_ros.identification.pipeline import identify
from scream_ros.identification.response import Yardstick
from scream_ros.identification.segments import Segment, sample
from scream_ros.identification.validation import percent
from scream_ros.identification.velocities import Pair
from scream_ros.models.feedback import Feedback
from scream_ros.models.loop import Loop
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem

CLOSE = 0.15  # a gap in the closed-loop impulse response that still confirms a model
LATE = 0.75  # steps of delay, likewise


@dataclass(frozen=True)
class ModelCheck:
    """`distance` is the relative gap between the closed-loop impulse responses, or NaN."""

    verdict: str  # confirmed, unverifiable or contradicted
    reason: str
    distance: float = np.nan


def compare(
    segments: Sequence[Segment],
    system: LinearSystem,
    delay: float = 0,
    Q: ArrayLike | None = None,
    R: ArrayLike | None = None,
    missing: Sequence[Pair] = (),
) -> ModelCheck:
    """Identify a model from the log, and measure it against `system` under that one's LQR gain."""
    try:
        result = identify(
            sample(segments), system.dt, Q, R, missing=missing, extend=False, complete=True
        )
    except ScreamError as error:
        return ModelCheck("unverifiable", str(error))
    if not (result.accepted and result.estimate and result.cost) or result.rough:
        return ModelCheck("unverifiable", result.message)
    found, cost = result.estimate, result.cost
    K = lqr(system, cost.Q, cost.R)[0]
    yardstick = Yardstick(Feedback(system, cost, K, 0))
    distance = yardstick.error(Loop.of(*found.matrices(), K, 0))
    # How far the fit would be from the given model by chance alone, if that model were right.
    errors = zip(*found.matrices(found.draws - found.theta), strict=True)
    by_chance = (Loop.of(A - np.eye(len(A)) + system.A, B + system.B, K, 0) for A, B in errors)
    chance = float(np.median([yardstick.error(loop) for loop in by_chance]))

    gap = f"the response to the commands differs from the model's by {percent(distance)}"
    if abs(found.delay - delay) > max(LATE, 0.005 / system.dt):
        reason = f"the commands take {found.delay:g} steps to act, where the model has {delay:g}"
        return ModelCheck("contradicted", reason, distance)
    if distance <= CLOSE and chance <= CLOSE:
        return ModelCheck("confirmed", gap.replace(" by ", " by only "), distance)
    if distance > max(CLOSE, 4 * chance):
        return ModelCheck("contradicted", gap, distance)
    return ModelCheck("unverifiable", f"{gap}, but the log is too weak to be sure", distance)
