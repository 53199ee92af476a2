"""Which gain an estimate can be run with, given what the data leave open."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.laws import Law
from scream_ros.identification.order import HigherOrder
from scream_ros.identification.response import Yardstick
from scream_ros.models.costs import QuadraticCost
from scream_ros.models.feedback import Feedback
from scream_ros.models.loop import Loop
from scream_ros.models.lqr import lqr
from scream_ros.models.system import LinearSystem

WIDENED = 2.0  # plants count as possible out to this many times the draws' distance
CONFIDENCE = 0.95
PROVEN = 0.95  # the share of them that a gain must hold which has held the real plant
MOST = 0.75  # the same share of plants of higher order, whose slow modes are only roughly known
NOTICED = 5.0  # a mode that grows by this many factors of e in a log would have shown
EFFORT = 2e9  # draws × (the loop's states)³, at most


@dataclass(frozen=True)
class Choice:
    """`source` is `lqr`, `given` or `log`; or it is empty, if no gain can be trusted."""

    source: str
    K: Array | None
    uncertainty: float  # of the closed-loop impulse response under K; NaN if K is None


def choose_gain(
    found: Estimate,
    dt: float,
    cost: QuadraticCost,
    law: Law,
    given: Array | None,
    samples: int,
    risky: Callable[[Array], bool],
) -> Choice:
    """Take the first of a new LQR gain, the given one and the log's that holds every plant.

    The log's own law held the real plant for so many `samples`. That rules out the plants which
    it would have lost, and vouches for its own gain. A new gain must not be `risky` either.
    """
    system = LinearSystem(*found.matrices(), dt)
    size = system.states + system.inputs * (math.ceil(found.delay) + 2)
    draws = found.draws[: max(int(EFFORT / size**3), 10)]
    possible = found.theta + WIDENED * (draws - found.theta)
    proof = law.adequate and found.loop(law.gain).growth < 0

    def remaining(plants: Array) -> list[Array]:
        return [
            theta
            for theta in plants
            if not proof or found.loop(law.gain, theta).growth * samples < NOTICED
        ]

    plants, likely = [found.theta, *remaining(possible)], [found.theta, *remaining(draws)]
    choice = Choice("", None, np.nan)
    for source, K in _candidates(system, cost, law, given):
        with suppress(ScreamError):  # from a gain that does not even hold the model
            feedback = Feedback(system, cost, K, found.delay)
            growth = np.array([found.loop(feedback.gain, theta).growth for theta in plants])
            vouched = proof and (source == "log" or np.array_equal(K, law.K))
            held = np.mean(growth * samples < NOTICED) >= PROVEN if vouched else growth.max() < 0
            safe = held and growth[0] < 0
            if safe and source == "lqr" and risky(K):
                continue
            if safe or choice.K is None:
                yardstick = Yardstick(feedback)
                errors = [yardstick.error(found.loop(feedback.gain, theta)) for theta in likely]
                choice = Choice("", K, float(np.quantile(errors, CONFIDENCE)))
            if safe:
                return replace(choice, source=source)
    return choice


def held_by(loop: Loop, richer: HigherOrder, draws: Iterable[Array], samples: int) -> list[Array]:
    """Those of these plants of higher order that the loop would hold for so many samples."""
    return [slopes for slopes in draws if richer.extend(loop, slopes).growth * samples < NOTICED]


def still_possible(richer: HigherOrder, theirs: Loop, samples: int) -> list[Array]:
    """The plants of higher order that the log's own loop would not have lost.

    A few steps, or a faint signal in gusts, leave room for a mode that the model lacks. A new gain
    must hold MOST of these.
    """
    size = len(richer.extend(theirs).step)
    return held_by(theirs, richer, richer.draws[: max(int(EFFORT / size**3), 4)], samples)


def _candidates(
    system: LinearSystem, cost: QuadraticCost, law: Law, given: Array | None
) -> Iterator[tuple[str, Array]]:
    with suppress(ScreamError):
        yield "lqr", lqr(system, cost.Q, cost.R)[0]
    if given is not None:
        yield "given", given
    yield "log", law.steady_gain
