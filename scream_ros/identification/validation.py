"""Whether an estimate is good enough to control a robot with, and if not, what to change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.gains import choose_gain, survives_lag
from scream_ros.identification.prediction import Prediction, predict, unexplained_response
from scream_ros.identification.segments import Segment, between, length
from scream_ros.models.costs import QuadraticCost

MOST_UNCERTAINTY = 0.3
MOST_UNEXPLAINED = 0.2
LEAST_FIT = 0.5
MOST_SAMPLES = 100_000  # of the fitted part, to learn the forecast from
MORE = "raise the test signal's amplitude or its duration"


@dataclass(frozen=True)
class Validation:
    """`fault` is empty for a model that passed; otherwise it says what to change."""

    prediction: Prediction  # of the held-back data
    unexplained: float  # see `unexplained_response`
    uncertainty: float  # see `gains.uncertainty`
    K: Array | None  # the gain that was judged; None for the model's LQR gain
    fault: str


def validate(
    found: Estimate,
    fitted: Sequence[Segment],
    held: Sequence[Segment],
    dt: float,
    cost: QuadraticCost,
    proven: Array | None,
    limit: float = MOST_UNCERTAINTY,
) -> Validation:
    """Judge an estimate made from `fitted`, and the gain that it would be run with."""
    _, B = found.matrices()
    fitted = between(fitted, length(fitted) - MOST_SAMPLES, length(fitted))
    room = min(max(len(x) for x, _ in part) for part in (fitted, held)) // 5
    on_fitted, prediction = predict(found, fitted, held, min(max(10, round(0.1 / dt)), 100, room))
    unexplained = unexplained_response(found, held)
    K, doubt = choose_gain(found, dt, cost, proven)
    effect = np.abs(B) / (found.matrices(found.draws)[1].std(axis=0) + 1e-300)
    poor = ~(prediction.fit(prediction.forecast) >= LEAST_FIT)
    worse = ~(prediction.typical_error() <= 3 * on_fitted.typical_error())

    fault = ""
    if not (doubt <= limit or (effect.max(axis=0) > 4).all()):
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
    elif not doubt <= limit:
        size = f"{doubt:.0%}" if doubt < 2 else "over 200%"
        fault = (
            f"too little excitation: the closed-loop response is uncertain by {size} "
            f"(limit {limit:.0%}); {MORE}"
        )
    elif found.pole and not survives_lag(found, dt, cost, K):
        fault = (
            f"the actuator lags by {-dt / np.log(found.pole):.2g} s, too much to be taken as a "
            "delay; add its measured effort to the state, or raise R"
        )
    elif (poor & worse).any():
        fault = (
            f"state {np.argmax(poor & worse) + 1} is predicted far worse on the held-back data "
            "than on the rest: the plant or its disturbance changed; repeat under steady conditions"
        )
    return Validation(prediction, unexplained, doubt, K, fault)
