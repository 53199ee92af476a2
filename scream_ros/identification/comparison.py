"""Does a log confirm a given model, contradict it, or say too little?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.errors import ScreamError
from scream_ros.identification.pipeline import ROUGH, identify, neutral_cost
from scream_ros.identification.response import Yardstick
from scream_ros.identification.segments import Segment, between, length, unbroken
from scream_ros.models.costs import design_cost
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem

MOST_SAMPLES = 100_000
CLOSE = 0.15  # a gap in the closed-loop impulse response that still confirms a model
LATE = 0.75  # steps of delay, likewise


@dataclass(frozen=True)
class Comparison:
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
) -> Comparison:
    """Identify a model from the log, and measure it against `system` under that one's LQR gain."""
    try:
        result = identify(_sample(segments), system.dt, Q, R)
    except ScreamError as error:
        return Comparison("unverifiable", str(error))
    if not result.accepted or result.estimate is None or result.message == ROUGH:
        return Comparison("unverifiable", result.message)
    if Q is None or R is None:
        cost = neutral_cost(*(np.vstack(parts) for parts in zip(*unbroken(segments), strict=True)))
    else:
        cost = design_cost(Q, R, system.states, system.inputs)
    found = result.estimate
    yardstick = Yardstick(system.A, system.B, lqr(system, cost.Q, cost.R)[0], cost.Q, cost.R)
    distance = float(yardstick.error(*found.matrices()))
    # How far the fit would be from the given model by chance alone, if that model were right.
    A, B = found.matrices(found.draws - found.theta)
    by_chance = yardstick.error(A - np.eye(len(system.A)) + system.A, B + system.B)
    chance = float(np.median(by_chance))

    size = f"{distance:.0%}" if distance < 2 else "over 200%"
    gap = f"the response to the commands differs from the model's by {size}"
    if abs(found.delay - delay) > max(LATE, 0.005 / system.dt):
        reason = f"the commands take {found.delay:g} steps to act, where the model has {delay:g}"
        return Comparison("contradicted", reason, distance)
    if distance <= CLOSE and chance <= CLOSE:
        return Comparison("confirmed", gap.replace(" by ", " by only "), distance)
    if distance > max(CLOSE, 4 * chance):
        return Comparison("contradicted", gap, distance)
    return Comparison("unverifiable", f"{gap}, but the log is too weak to be sure", distance)


def _sample(segments: Sequence[Segment]) -> Sequence[Segment]:
    """The log, or ten stretches spread over it if it is long."""
    total = length(segments)
    if total <= MOST_SAMPLES:
        return segments
    starts = (total * tenth // 10 for tenth in range(10))
    return [run for at in starts for run in between(segments, at, at + MOST_SAMPLES // 10)]
