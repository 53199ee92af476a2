"""Whether the log's feedback used a signal that was left out of the state.

Feedback from such a signal looks like a coloured test signal, and its mode like a disturbance, so
the chosen columns alone cannot show it. The signal gives itself away in two ways at once:

- it foretells the commands, beyond their own past and the states';
- the commands foretell it, beyond its own past. A setpoint or a test signal fails this.
"""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.laws import history, left
from scream_ros.identification.segments import spread

DEPTH = 8  # samples of the past that a prediction uses
EARLIER = range(3, 6)  # the signal's lags: later ones could be a measured effort, logged early
NEGLIGIBLE, ROUNDING = 1e-3, 1e-9  # of a command's variance, and of any signal's
EVIDENT = 0.01  # nats a sample, beyond ten times what chance gives


def overlooked(x: Array, u: Array, others: Array) -> list[int]:
    """Return the columns of `others` that are such signals. All are finite, with the same rows."""
    x, u, others = ((part - part.mean(axis=0)) / spread(part) for part in (x, u, others))
    now, past = np.arange(DEPTH, len(x)), range(1, DEPTH)
    if len(now) < 5 * DEPTH * (x.shape[1] + u.shape[1]):
        return []
    commands = history(u, now, past)
    known = np.hstack([history(x, now, range(DEPTH)), commands])
    earlier = history(others, now, EARLIER)
    surprises, news = np.hsplit(left(np.hstack([u[now], earlier]), known), [u.shape[1]])

    def driven(signal: Array) -> bool:
        rest = left(np.column_stack([signal[now], commands]), history(signal, now, past))
        return _foretells(rest[:, :1], rest[:, 1:], ROUNDING)

    return [
        column
        for column, signal in enumerate(others.T)
        if _foretells(surprises, news[:, column :: others.shape[1]], NEGLIGIBLE) and driven(signal)
    ]


def _foretells(targets: Array, causes: Array, floor: float) -> bool:
    """Granger's test, on signals from which all else that is known has been taken out."""
    before, after = targets.var(axis=0) + floor, left(targets, causes).var(axis=0) + floor
    chance = causes.shape[1] / len(targets) / 2
    return bool((np.log(before / after) / 2 > EVIDENT + 10 * chance).any())
