"""One fit of a log: check the excitation, fit most of it, and validate on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.identification.bridging import bridge, estimate_across, sketch_across
from scream_ros.identification.doubts import with_friction
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.excitation import Excitation, excitation
from scream_ros.identification.feedback import feedback_in
from scream_ros.identification.gains import MOST, NOTICED, choose_gain, held_by, still_possible
from scream_ros.identification.holdout import shortcoming, split
from scream_ros.identification.laws import Law
from scream_ros.identification.least_squares import least_squares
from scream_ros.identification.model import Model, to_model
from scream_ros.identification.order import higher_order
from scream_ros.identification.response import Yardstick
from scream_ros.identification.segments import Segment, sample, spread, unbroken
from scream_ros.identification.validation import LEAST_FIT, Validation, validate
from scream_ros.identification.velocities import MIDPOINT_DELAY, Pair, differenced, midpoints
from scream_ros.models.costs import QuadraticCost, design_cost
from scream_ros.models.feedback import Feedback
from scream_ros.models.loop import Loop
from scream_ros.models.system import LinearSystem

MOST_UNCERTAINTY, ROUGH_UNCERTAINTY = 0.6, 1.0
ROUGH = (
    "the commands are too smooth to show a delay or a disturbance, so it assumes neither, and a "
    "random test signal would give a better one"
)
KEPT = {
    "given": "; keeping the given gain, as a new one is not yet as safe",
    "log": "; keeping the gain that held the robot in the log, as a new one is not yet as safe",
}
CONTRADICTED = (
    "the feedback in the log would not hold the model found, though it held the robot; add every "
    "signal that the controller uses to the state, or raise the test signal's amplitude"
)
UNRECORDED = (
    "too few states: the commands react to something that no gain on the state accounts for; log "
    "every sensor that the controller uses, or give --complete if it uses no other"
)
NARROW = (
    "the commands are too smooth to rule out a mode that the state leaves out; add a random test "
    "signal to them, or let the node explore"
)


@dataclass(frozen=True)
class Identification:
    """`model` is None if nothing could be fitted. Use it only if `accepted`, and with `cost`."""

    accepted: bool
    message: str
    excitation: Excitation | None = None
    model: Model | None = None
    validation: Validation | None = None
    estimate: Estimate | None = None
    cost: QuadraticCost | None = None
    rough: bool = False  # fitted by plain least squares


@dataclass(frozen=True)
class Fit:
    """A fit of one choice of states.

    Attributes:
        pairs: Each position, with its velocity.
        estimated: Those whose velocity is taken from the position; it may lie beyond the log's.
        complete: Whether the state is known to hold every sensor that the log's feedback used.
    """

    segments: Sequence[Segment]
    dt: float
    pairs: list[Pair]
    estimated: list[Pair]
    complete: bool = False

    def sketch(self) -> tuple[Estimate, Sequence[Segment]] | None:
        """A quick estimate, with its data; None if the log is too short for one."""
        segments = midpoints(sample(self.segments), self.estimated, self.dt)
        fitted, held = split(segments)
        if not unbroken(segments) or shortcoming(segments, fitted, held, self.dt):
            return None
        return sketch_across(fitted, self.dt)

    def run(
        self, Q: ArrayLike | None = None, R: ArrayLike | None = None, K: Array | None = None
    ) -> Identification:
        dt, width = self.dt, self.segments[0][0].shape[1]
        seen = differenced(self.segments, [pair for pair in self.estimated if pair[1] >= width], dt)
        excited = excitation(unbroken(seen), dt)
        if not excited.sufficient:
            return Identification(False, excited.reason, excited)
        segments = midpoints(self.segments, self.estimated, dt)
        fitted, held = split(segments)
        if fault := shortcoming(segments, fitted, held, dt):
            return Identification(False, fault, excited)
        x, u = (np.vstack(parts) for parts in zip(*unbroken(seen), strict=True))
        usual = neutral_cost(x, u)
        Q, R = usual.Q if Q is None else Q, usual.R if R is None else R
        n, m = x.shape[1], u.shape[1]
        cost = design_cost(Q, R, n, m)

        found, fitted = estimate_across(fitted, dt)
        held = bridge(held, found)
        found = with_friction(found, sample(fitted), self._rates(found))
        law, accounted = Law(np.zeros((m, n)), np.zeros((m, m))), True
        if not excited.smooth:
            law, accounted = feedback_in(seen, dt, self._timed(found), K, self.complete)
        result = self._judge(found, (fitted, held), cost, law, K)
        if result.accepted and not accounted:
            result = replace(result, accepted=False, message=UNRECORDED)
        if not result.accepted and excited.smooth:
            # Steady tones in the commands look just like tones in the disturbance, whose model then
            # explains everything. Without feedback there is little bias to remove, so do without.
            # Single tones fit a plant of any order, so then only joints with both states will do.
            test_order = not (excited.tones and 2 * len(self.pairs) == n)
            plain = least_squares(fitted)
            rough = self._judge(plain, (fitted, held), cost, law, K, ROUGH_UNCERTAINTY, test_order)
            if rough.accepted and rough.validation:
                prediction = rough.validation.prediction
                if prediction.fit(prediction.modelled).min() >= LEAST_FIT:
                    result = replace(rough, message=f"rough {rough.message}; {ROUGH}", rough=True)
        return replace(result, excitation=excited)

    def _timed(self, fit: Estimate) -> Estimate:
        """With the plant's own delay: midpoints are half a step late."""
        return replace(fit, delay=max(fit.delay - MIDPOINT_DELAY * bool(self.estimated), 0))

    def _rates(self, found: Estimate) -> list[int]:
        """The states that are not positions, which friction may act against."""
        return [state for state in range(len(found.theta)) if state not in dict(self.pairs)]

    def _judge(
        self,
        fit: Estimate,
        parts: tuple[list[Segment], list[Segment]],
        cost: QuadraticCost,
        law: Law,
        K: Array | None,
        limit: float = MOST_UNCERTAINTY,
        test_order: bool = True,
    ) -> Identification:
        fitted, held = parts
        dt, samples = self.dt, max(len(x) for x, _ in self.segments)
        found = self._timed(fit)
        exact = [position for position, _ in self.estimated]
        richer = higher_order(fit, sample(fitted), exact, self._rates(fit)) if test_order else None
        possible = []
        if richer and law.adequate:
            possible = still_possible(richer, fit.loop(law.gain), samples)

        def closed(K: Array) -> tuple[Feedback, Loop]:
            feedback = Feedback(LinearSystem(*fit.matrices(), dt), cost, K, fit.delay)
            return feedback, fit.loop(feedback.gain)

        def risky(K: Array) -> bool:
            held = held_by(closed(K)[1], richer, possible, samples) if richer else []
            return len(held) < MOST * len(possible)

        gain, misfit = choose_gain(found, dt, cost, law, K, samples, risky), 0.0
        if richer and richer.better and gain.K is not None:
            feedback, loop = closed(gain.K)
            misfit = Yardstick(feedback, loop).early_error(richer.extend(loop))
        checked = validate(found, fitted, held, dt, gain, misfit, limit)
        fault = checked.fault
        if not fault and law.adequate and found.loop(law.gain).growth * samples > NOTICED:
            fault = CONTRADICTED
        if not fault and richer and law.adequate and not (possible or law.K.any()):
            fault = NARROW
        model = to_model(found, fitted, dt)
        model = replace(model, K=checked.K, estimated=tuple(self.estimated))
        message = fault or (
            f"model accepted: delay {found.delay:.3g} steps, closed-loop response uncertain by "
            f"{checked.uncertainty:.0%}{KEPT.get(gain.source, '')}"
        )
        return Identification(not fault, message, None, model, checked, found, cost)


def neutral_cost(x: Array, u: Array) -> QuadraticCost:
    """The cost under which each state and each command of a log counts the same, to two digits."""
    Q, R = ([float(f"{weight:.2g}") for weight in spread(values) ** -2] for values in (x, u))
    return QuadraticCost(Q, R)
