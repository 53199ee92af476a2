"""From a log to a verdict: choose the model's states, and fit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.fitting import Fit, Identification
from scream_ros.identification.order import innovation_loss
from scream_ros.identification.segments import Segment, length, unbroken
from scream_ros.identification.velocities import Pair, differenced, velocity_lags

MAX_STATES = 32
MAX_INPUTS = 16
MAX_SAMPLES = 4_000_000
LAGGING = 0.25  # steps from which a velocity's lag matters
QUICK_POLE, SLOW_POLE = 0.3, 0.7  # between these, an actuator's lag may stand in for a velocity
BETTER = 0.02  # nats per sample that each added velocity must gain


def identify(
    segments: Sequence[Segment],
    dt: float,
    Q: ArrayLike | None = None,
    R: ArrayLike | None = None,
    K: Array | None = None,
    missing: Sequence[Pair] = (),
    extend: bool = True,
    complete: bool = False,
) -> Identification:
    """Find a model, and judge it for the cost Q, R (by default, `neutral_cost`).

    Poor data give a verdict that says what to change. Only bad arguments raise ScreamError.

    Args:
        K: A gain that is on hand to fall back on.
        missing: The columns of a position and of its velocity, wherever no sensor gave the latter.
        extend: Where states turn out to be positions alone, add their velocities after the other
            states. Q and K fix the states, so with either such a log is refused instead.
        complete: The states hold every sensor that the log's feedback used, so look for no other.
            A gain K says that too.
    """
    segments = differenced(segments, missing, dt)
    if not unbroken(segments):
        return Identification(False, "the log holds no complete sample")
    n, m = (part.shape[1] for part in segments[0])
    check_size(n, m, length(segments))
    lags = velocity_lags(segments, dt) | dict.fromkeys(missing, np.inf)
    lagging = [pair for pair, lag in lags.items() if lag > LAGGING]
    fit = Fit(segments, dt, [*lags], lagging, complete or K is not None)
    fuller, quickest = _with_velocities(fit)
    extend = extend and Q is None and K is None
    if fuller and extend and quickest > SLOW_POLE:
        return fuller.run(R=R)

    result = fit.run(Q, R, K)
    early = result.estimate and not result.estimate.lags[-1]
    if fit.estimated and max(lags.values()) < 1 and (early or not result.accepted):
        # The readings lag by under a step, and may do as they are. A simulator that moves each
        # position by the new velocity looks like that, but its commands act half a step sooner.
        direct = replace(fit, estimated=[]).run(Q, R, K)
        result = direct if direct.accepted or early else result
    if result.accepted or not (fuller and result.estimate):
        return result
    if extend:
        return fuller.run(R=R)
    names = ", ".join(str(position + 1) for position, _ in fuller.pairs[len(fit.pairs) :])
    fault = f"too few states: the model also needs the velocity of state {names}"
    return replace(result, message=f"{fault}; add it to the state, as null if it has no sensor")


def _with_velocities(fit: Fit) -> tuple[Fit | None, float]:
    """The fit with a velocity added for each state that lacks one, if that predicts better.

    Also its quickest pole. The difference of a state that is no position has no memory, so the
    states whose velocities show none are left as they were.
    """
    n = fit.segments[0][0].shape[1]
    single = [state for state in range(n) if state not in np.ravel(fit.pairs)]
    plain = fit.sketch() if single and n + len(single) <= MAX_STATES else None
    while plain and single:
        added = [(position, n + index) for index, position in enumerate(single)]
        fuller = replace(fit, pairs=fit.pairs + added, estimated=fit.estimated + added)
        if not (sketch := fuller.sketch()):
            break
        A = sketch[0].matrices()[0]
        quickest = float(np.linalg.eigvals(A).real.min())
        if quickest > QUICK_POLE:
            gained = innovation_loss(*plain, single)
            gained -= innovation_loss(*sketch, range(n, len(A)), fit.dt)
            return (fuller if gained > BETTER * len(single) else None), quickest
        memory = np.diag(A)[n:]
        single = [
            state for state, own in zip(single, memory) if own > max(memory.min(), QUICK_POLE)
        ]
    return None, 0.0


def check_size(states: int, inputs: int, samples: int) -> None:
    """Refuse a job beyond the limits, before any work is done."""
    if states > MAX_STATES or inputs > MAX_INPUTS:
        raise ScreamError(
            f"identification takes up to {MAX_STATES} states and {MAX_INPUTS} inputs, "
            f"not {states} and {inputs}"
        )
    if samples > MAX_SAMPLES:
        raise ScreamError(f"identification takes up to {MAX_SAMPLES} samples, not {samples}")
