"""Whether an estimate is good enough to control a robot with, and if not, what to change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.control.lqr import lqr
from scream_ros.control.system import LinearSystem
from scream_ros.errors import ScreamError
from scream_ros.identification.estimator import Estimate
from scream_ros.identification.prediction import Prediction, predict, unexplained_response
from scream_ros.identification.response import Yardstick
from scream_ros.identification.segments import Segment

MOST_UNCERTAINTY = 0.5
MOST_UNEXPLAINED = 0.2
LEAST_FIT = 0.5
MORE = "raise the test signal's amplitude, or record for longer"


@dataclass(frozen=True)
class Validation:
    """`fault` is empty for a model that passed; otherwise it says what to change."""

    prediction: Prediction  # of the held-back data
    unexplained: float  # see `unexplained_response`
    uncertainty: float  # see `uncertainty`
    fault: str


def uncertainty(found: Estimate, yardstick: Yardstick) -> float:
    """The error of the closed-loop impulse response that nine in ten plausible plants stay under."""
    errors = np.sort(yardstick.error(*found.matrices(found.draws)))
    return float(errors[len(errors) * 9 // 10])


def validate(
    found: Estimate,
    fitted: Sequence[Segment],
    held: Sequence[Segment],
    dt: float,
    Q: Array,
    R: Array,
) -> Validation:
    """Judge an estimate made from `fitted`, under the LQR gain that it would be run with."""
    A, B = found.matrices()
    room = min(max(len(x) for x, _ in part) for part in (fitted, held)) // 5
    on_fitted, prediction = predict(found, fitted, held, min(max(10, round(0.1 / dt)), 100, room))
    unexplained = unexplained_response(found, held)
    try:
        doubt = uncertainty(found, Yardstick(A, B, lqr(LinearSystem(A, B, dt), Q, R)[0], Q, R))
    except ScreamError:
        doubt = np.nan
    effect = np.abs(B) / (found.matrices(found.draws)[1].std(axis=0) + 1e-300)
    poor = ~(prediction.fit(prediction.forecast) >= LEAST_FIT)
    worse = ~(prediction.typical_error() <= 3 * on_fitted.typical_error())

    fault = ""
    if not (effect.max(axis=0) > 5).all():
        which = "the command" if B.shape[1] == 1 else f"command {effect.max(axis=0).argmin() + 1}"
        fault = (
            f"too little excitation: apart from feedback, {which} has no measurable effect on the "
            f"state; check that it reaches the actuator, then {MORE}"
        )
    elif not unexplained <= MOST_UNEXPLAINED:
        fault = (
            f"the model misses {unexplained:.0%} of the response to the held-back commands (limit "
            f"{MOST_UNEXPLAINED:.0%}): the plant changed, saturates or sticks, or its state is "
            "incomplete; add the missing state (a rate, an actuator's lag), or change the amplitude"
        )
    elif np.isnan(doubt):
        fault = (
            "no gain stabilises the model found; leave out states that the commands cannot move, "
            f"give every drifting state a weight in Q, or {MORE}"
        )
    elif not doubt <= MOST_UNCERTAINTY:
        size = f"{doubt:.0%}" if doubt < 2 else "over 200%"
        fault = (
            f"too little excitation: the closed-loop response is uncertain by {size} "
            f"(limit {MOST_UNCERTAINTY:.0%}); {MORE}"
        )
    elif (poor & worse).any():
        fault = (
            f"state {np.argmax(poor & worse) + 1} is predicted far worse on the held-back data than "
            "on the rest: the plant or its disturbance changed; repeat under steady conditions"
        )
    return Validation(prediction, unexplained, doubt, fault)
