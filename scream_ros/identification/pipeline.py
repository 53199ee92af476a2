"""From a log to a verdict: check the excitation, fit most of it, validate on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.bridging import bridge, estimate_across
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.excitation import Excitation, excitation
from scream_ros.identification.least_squares import least_squares
from scream_ros.identification.model import Model, to_model
from scream_ros.identification.regression import Regression
from scream_ros.identification.segments import (
    Segment,
    between,
    length,
    longest_delay,
    spread,
    unbroken,
)
from scream_ros.identification.validation import LEAST_FIT, Validation, validate
from scream_ros.models.costs import QuadraticCost, design_cost

MAX_STATES = 32
MAX_INPUTS = 16
MAX_SAMPLES = 4_000_000
HELD_BACK = 0.2
MOST_LOST = 0.3
SHORTEST_RUN = 40  # samples
ROUGH_UNCERTAINTY = 0.5
ROUGH = (
    "rough model accepted: the commands are too smooth to show a delay or a disturbance, so it "
    "assumes neither; a random test signal would give a better one"
)


@dataclass(frozen=True)
class Identification:
    """`model` is None if nothing could be fitted. Use it only if `accepted`."""

    accepted: bool
    message: str
    excitation: Excitation | None = None
    model: Model | None = None
    validation: Validation | None = None
    estimate: Estimate | None = None


def identify(
    segments: Sequence[Segment],
    dt: float,
    Q: ArrayLike | None = None,
    R: ArrayLike | None = None,
    K: Array | None = None,
) -> Identification:
    """Find a model, and judge it for the cost Q, R (by default, `neutral_cost`).

    `K` is the gain that held the plant during the log, if it is on hand to fall back on.
    Poor data give a verdict that says what to change. Only bad arguments raise ScreamError.
    """
    whole = unbroken(segments)
    if not whole:
        return Identification(False, "the log holds no complete sample")
    x, u = (np.vstack(parts) for parts in zip(*whole, strict=True))
    n, m = x.shape[1], u.shape[1]
    check_size(n, m, length(segments))
    cost = neutral_cost(x, u) if Q is None or R is None else design_cost(Q, R, n, m)

    excited = excitation(whole, dt)
    if not excited.sufficient:
        return Identification(False, excited.reason, excited)
    fitted, held = _split(segments)
    fault = _shortcoming(x, segments, fitted, held, dt)
    if fault:
        return Identification(False, fault, excited)

    found, fitted = estimate_across(fitted, dt)
    checked = validate(found, fitted, bridge(held, found), dt, cost, K)
    if checked.fault and excited.smooth:
        # Steady tones in the commands look just like tones in the disturbance, whose model then
        # explains everything. Without feedback there is little bias to remove, so do without it.
        plain = least_squares(fitted)
        again = validate(plain, fitted, bridge(held, plain), dt, cost, K, ROUGH_UNCERTAINTY)
        if not again.fault and again.prediction.fit(again.prediction.modelled).min() >= LEAST_FIT:
            model = replace(to_model(plain, fitted, dt), K=again.K)
            return Identification(True, ROUGH, excited, model, again, plain)
    message = checked.fault or (
        f"model accepted: delay {found.delay:g} steps, closed-loop response uncertain by "
        f"{max(checked.uncertainty, 0.01):.0%}"
        + ("" if checked.K is None else "; keeping the given gain, as a new one is not yet as safe")
    )
    model = replace(to_model(found, fitted, dt), K=checked.K)
    return Identification(not checked.fault, message, excited, model, checked, found)


def neutral_cost(x: Array, u: Array) -> QuadraticCost:
    """The cost under which each state and each command of a log counts the same."""
    return QuadraticCost(spread(x) ** -2, spread(u) ** -2)


def fewest_samples(states: int, inputs: int) -> int:
    """A length of log that can always be fitted and validated, if not always well enough."""
    return max(600, 20 * (states + inputs))


def check_size(states: int, inputs: int, samples: int) -> None:
    """Refuse a job beyond the limits, before any work is done."""
    if states > MAX_STATES or inputs > MAX_INPUTS:
        raise ScreamError(
            f"identification takes up to {MAX_STATES} states and {MAX_INPUTS} inputs, "
            f"not {states} and {inputs}"
        )
    if samples > MAX_SAMPLES:
        raise ScreamError(f"identification takes up to {MAX_SAMPLES} samples, not {samples}")


def _split(segments: Sequence[Segment]) -> list[list[Segment]]:
    """The parts to fit and to hold back, without the idle time that a log begins and ends with."""
    u = np.vstack([u for _, u in segments])
    active = np.flatnonzero((np.diff(u, axis=0) != 0).any(axis=1))
    first, last = (active[0], active[-1]) if active.size else (0, 0)
    margin = max((last - first) // 10, 100)
    start, stop = max(first - margin, 0), min(last + margin, len(u))
    cut = round(stop - HELD_BACK * (stop - start))
    parts = between(segments, start, cut), between(segments, cut, stop)
    return [[run for run in part if length(unbroken([run])) >= SHORTEST_RUN] for part in parts]


def _shortcoming(
    x: Array, segments: Sequence[Segment], fitted: list[Segment], held: list[Segment], dt: float
) -> str:
    """Why nothing can be fitted, or the empty string."""
    still = np.ptp(x, axis=0) == 0
    if still.any():
        return f"state {still.argmax() + 1} never changes; check its sensor, or leave it out"
    lost = 1 - len(x) / length(segments)
    if lost > MOST_LOST:
        return f"{lost:.0%} of the samples were lost (limit {MOST_LOST:.0%}); raise dt"
    n, m = x.shape[1], segments[0][1].shape[1]
    reach = longest_delay(fitted, dt)
    longest = max((len(x) for x, _ in held), default=0)
    if (
        fitted
        and longest >= 1.5 * reach + SHORTEST_RUN
        and Regression(fitted, reach).samples >= 10 * (n + m)
    ):
        return ""
    return (
        f"too few samples in a row to fit and validate a model ({len(x)} in {len(segments)} runs, "
        f"where {fewest_samples(n, m)} in one will do); record for longer, without gaps"
    )
