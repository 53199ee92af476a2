"""Which law the feedback of a log is taken to have followed."""

from collections.abc import Sequence

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.bridging import interpolated
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.gains import NOTICED
from scream_ros.identification.holdout import split
from scream_ros.identification.laws import Law, exact_law, logged_law
from scream_ros.identification.reaction import Reaction
from scream_ros.identification.segments import Segment, length, sample, unbroken

MOST_SAMPLES, MOST_EXACT = 20_000, 5_000
AGREES = 0.2  # of a command's deviation: how far a given gain may be from the log's


def feedback_in(
    segments: Sequence[Segment], dt: float, found: Estimate, K: Array | None, complete: bool
) -> tuple[Law, bool]:
    """Return the law, and whether the state accounts for the feedback, as a `complete` one does.

    An exact law comes first. It misses a relay's part, so it must also hold the plant `found` and
    leave no reaction to it. Otherwise the law is the most likely one, or exactly the given gain if
    the log agrees with that.
    """
    active = [run for part in split(segments) for run in part]
    reaction = Reaction(sample(active, MOST_SAMPLES), dt)
    law = exact_law(unbroken(sample(active, MOST_EXACT)))
    samples = max(len(x) for x, _ in segments)
    if law and found.loop(law.gain).growth * samples < NOTICED and reaction.follows(law):
        accounted = True
    else:
        runs = [run for run in sample(segments) if length(unbroken([run]))]
        law = logged_law([(interpolated(x), interpolated(u)) for x, u in runs])
        accounted = complete or reaction.follows_some_gain(law)
    if K is not None:
        x, u = (np.vstack(parts) for parts in zip(*unbroken(sample(segments)), strict=True))
        if ((x @ (K - law.K).T).std(axis=0) < AGREES * u.std(axis=0)).all():
            law = Law(K, 0 * law.memory)
    return law, accounted
