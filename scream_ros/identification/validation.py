"""Whether an estimate is good enough to control a robot with, and if not, what to change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.doubts import supporting_samples
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.gains import Choice
from scream_ros.identification.prediction import Prediction, predict, unexplained_response
from scream_ros.identification.segments import Segment, between, length

LEAST_UNCERTAINTY = 0.02  # sampling and timing are never modelled more exactly
MOST_UNEXPLAINED = 0.2
MOST_MISFIT = 0.2
LEAST_FIT = 0.5
LEAST_SUPPORT = 0.05  # see `supporting_samples`
MOST_SAMPLES = 100_000  # of the fitted part, to learn the forecast from
MORE = "raise the test signal's amplitude or its duration"


@dataclass(frozen=True)
class Validation:
    """`fault` is empty for a model that passed; otherwise it says what to change."""

    prediction: Prediction  # of the held-back data
    unexplained: float  # see `unexplained_response`
    misfit: float  # how far the closed-loop response of a better fit of higher order is; else 0
    uncertainty: float  # a bound on the relative error of the closed-loop impulse response
    gain: Choice
    fault: str

    @property
    def K(self) -> Array | None:
        """The gain that was judged; None for the model's LQR gain."""
        return None if self.gain.source == "lqr" else self.gain.K


def validate(
    found: Estimate,
    fitted: Sequence[Segment],
    held: Sequence[Segment],
    dt: float,
    gain: Choice,
    misfit: float,
    limit: float,
) -> Validation:
    """Judge an estimate made from `fitted`, and the gain that it would be run with."""
    _, B = found.matrices()
    fitted = between(fitted, length(fitted) - MOST_SAMPLES, length(fitted))
    room = min(max(len(x) for x, _ in part) for part in (fitted, held)) // 5
    on_fitted, prediction = predict(found, fitted, held, min(max(10, round(0.1 / dt)), 100, room))
    unexplained = unexplained_response(found, held)
    doubt = max(gain.uncertainty + unexplained + misfit, LEAST_UNCERTAINTY)
    effect = np.abs(B) / (found.matrices(found.draws)[1].std(axis=0) + 1e-300)
    poor = ~(prediction.fit(prediction.forecast) >= LEAST_FIT)
    worse = ~(prediction.typical_error() <= 3 * on_fitted.typical_error())
    few = 3 * sum(B.shape)

    fault = ""
    if not (doubt <= limit or (effect.max(axis=0) > 4).all()):
        which = "the command" if B.shape[1] == 1 else f"command {effect.max(axis=0).argmin() + 1}"
        fault = (
            f"too little excitation: apart from feedback, {which} has no measurable effect on the "
            f"state; check that it reaches the actuator, then {MORE}"
        )
    elif not supporting_samples(found, fitted, few) > LEAST_SUPPORT:
        fault = (
            f"too few events: part of the model rests on under {few} samples; change the commands "
            "more often, or record for longer"
        )
    elif not unexplained <= MOST_UNEXPLAINED:
        fault = (
            f"the model misses {unexplained:.0%} of the response to the held-back commands (limit "
            f"{MOST_UNEXPLAINED:.0%}): the plant changed, saturates or sticks, or its state is "
            "incomplete; add the missing state (a joint, an effort), or change the amplitude"
        )
    elif not misfit <= MOST_MISFIT:
        fault = (
            "too few states: the commands drive a mode that the state leaves out, which changes "
            f"the closed-loop response by {percent(misfit)} (limit {MOST_MISFIT:.0%}); add the "
            "missing joint or the actuator's effort to the state, or raise R"
        )
    elif gain.K is None:
        fault = (
            "no gain stabilises the model found; leave out states that the commands cannot move, "
            f"give every drifting state a weight in Q, or {MORE}"
        )
    elif not doubt <= limit:
        fault = (
            f"too little excitation: the closed-loop response is uncertain by {percent(doubt)} "
            f"(limit {limit:.0%}); {MORE}"
        )
    elif not gain.source:
        lag = f"the actuator lags by {-dt / np.log(found.pole):.2g} s, and " if found.pole else ""
        cure = "add its measured effort to the state, raise R, or " * bool(lag) + MORE
        fault = f"{lag}no gain holds every plant that the log leaves possible; {cure}"
    elif (poor & worse).any():
        fault = (
            f"state {np.argmax(poor & worse) + 1} is predicted far worse on the held-back data "
            "than on the rest: the plant or its disturbance changed; repeat under steady conditions"
        )
    return Validation(prediction, unexplained, misfit, doubt, gain, fault)


def percent(error: float) -> str:
    return f"{error:.0%}" if error < 2 else "over 200%"
