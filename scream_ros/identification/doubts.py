"""Doubt that the likelihood does not show, since it takes the model's form as given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.estimate import Estimate
from scream_ros.identification.likelihood import VAGUE, maximise
from scream_ros.identification.regression import WARM_UP, gram_of
from scream_ros.identification.segments import Segment, spread

EVIDENCE = 10.0  # nats, beyond one for each added number


def with_friction(found: Estimate, segments: Sequence[Segment], rates: Sequence[int]) -> Estimate:
    """Refit with a force against the sign of each of the states `rates`, if the log shows one.

    A linear fit takes dry friction for damping, which the plant lacks when it moves faster. The
    estimate becomes that of the plant without it, and the draws cover the way between the two.
    """
    (n, width), runs = found.theta.shape, found.rows(segments)
    samples = sum(map(len, runs)) - WARM_UP * len(runs)
    runs = [np.hstack([rows, np.sign(rows[:, n + np.array(rates, int)])]) for rows in runs]
    gram, units = gram_of(runs, n, found.order)
    start = np.pad(found.theta, ((0, 0), (0, len(rates)))) / units
    # Both fits keep the estimate's zeros, so that they differ by the friction alone.
    doubt = np.pad(found.draws.std(axis=0), ((0, 0), (0, len(rates)))) / units
    penalty = np.where(np.abs(start) < 0.01 * doubt, 1e4 / (doubt**2 + 1e-300), VAGUE) / samples
    linear = maximise(
        gram[:, : n + width, :, : n + width], start[:, :width], penalty[:, :width].ravel()
    )
    rubbing = maximise(gram, np.pad(linear.theta, ((0, 0), (0, len(rates)))), penalty.ravel())
    if not (linear.loss - rubbing.loss) * samples > EVIDENCE + n * len(rates):
        return found
    shift = (rubbing.theta[:, :width] - linear.theta) * units[:, :width]
    shares = np.random.default_rng(0).normal(1, 0.5, (len(found.draws), 1, 1))
    return replace(found, theta=found.theta + shift, draws=found.draws + shares * shift)


def supporting_samples(found: Estimate, segments: Sequence[Segment], count: int) -> float:
    """The share of the information that is left without the `count` most telling samples.

    It is that of the worst direction of the regressors [x, u].
    """
    n, m = len(found.theta), segments[0][1].shape[1]
    rows = np.vstack(found.rows(segments))[:, n : 2 * n + m]
    whitened: Array = np.linalg.qr((rows - rows.mean(axis=0)) / spread(rows))[0]
    telling = whitened[np.argsort(np.sum(whitened**2, axis=1))[-count:]]
    return float(1 - np.linalg.norm(telling, 2) ** 2)
