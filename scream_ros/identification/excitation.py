"""Does a log hold anything but feedback?

If u = -K x throughout, every model (A + ΔK, B + Δ) fits the log equally well, and a fit returns
whichever the noise favours. So the commands are first explained as feedback, in the forms that
robots have it, and only what is left counts as excitation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification.segments import Segment, length, longest_delay, spread

LEAST_SHARE = 1e-3  # of a command's variance
MOST_ROWS = 20_000
CURE = "add a test signal to the commands, or let the node explore"


@dataclass(frozen=True)
class Excitation:
    """`share` is the part of the worst input's variance that feedback does not explain."""

    share: float
    sufficient: bool
    reason: str


def excitation(segments: Sequence[Segment], dt: float = 0.01) -> Excitation:
    """Judge a log. `dt` only sets how much delay in the feedback is looked for."""
    reach = longest_delay(segments, dt)
    usable = [(x, u) for x, u in segments if len(x) > reach + 3]
    count = length(usable) - len(usable) * (reach + 3)
    if not usable or count < 10 * sum(part.shape[1] for part in usable[0]):
        return _lacking(0.0, f"only {length(usable)} usable samples", "record for longer")
    ends = np.cumsum([len(x) for x, _ in usable])
    now = np.concatenate(
        [np.arange(end - len(x) + reach + 3, end) for end, (x, _) in zip(ends, usable, strict=True)]
    )
    if len(now) > MOST_ROWS:
        now = np.random.default_rng(0).choice(now, MOST_ROWS, replace=False)
    x, u = (np.vstack(parts) for parts in zip(*usable, strict=True))
    x, u = ((values - values.mean(axis=0)) / spread(values) for values in (x, u))
    verdicts = [_judge(x, u, now, index, reach) for index in range(u.shape[1])]
    return min(verdicts, key=lambda verdict: (verdict.sufficient, verdict.share))


def _judge(x: Array, u: Array, now: Array, index: int, reach: int) -> Excitation:
    name = "the command" if u.shape[1] == 1 else f"command {index + 1}"
    command = u[now, index]
    low, high, variance = command.min(), command.max(), command.var()
    if not variance > 1e-12:
        return _lacking(0.0, f"{name} never changes")
    free = (command > low) & (command < high)
    if free.sum() < 5 * (x.shape[1] + 1):
        free[:] = True

    shares = []
    for delay in range(reach + 1):
        seen = x[now - delay]
        law = _explain(command, seen, free)
        shares.append(float(np.mean((command - np.clip(law, low, high)) ** 2) / variance))
    share, delay = min(shares), int(np.argmin(shares))
    feedback = f"{name} is pure state feedback"
    if not share > LEAST_SHARE:
        traits = ["saturated"] * bool(0.01 < np.mean(~free)) + [f"{delay} steps late"] * (delay > 0)
        return _lacking(share, feedback + (f" ({', '.join(traits)})" if traits else ""))
    if any(_noise_only(x, u, now[free], index, lag) for lag in {0, max(delay - 1, 0), delay}):
        return _lacking(0.0, f"{feedback} (the rest of it is the noise in the logged states)")
    if _filtered(x, u, now, command, free, reach):
        return _lacking(0.0, f"{feedback} (through a filter or an integrator)")
    if index:
        others = np.hstack([x[now - delay], u[now, :index]])
        share = min(share, float(np.var(command - _explain(command, others)) / variance))
        if not share > LEAST_SHARE:
            return _lacking(share, f"{name} only follows the other commands and the state")
    return Excitation(share, True, f"{share:.1%} of {name} is independent of the state")


def _noise_only(x: Array, u: Array, now: Array, index: int, delay: int) -> bool:
    """Whether the law acted on cleaner states than those logged.

    Then u + Kx is K times the log's noise, which never reached the plant. Unlike a test signal,
    it is uncorrelated with u. The noise would bias K, so the past serves as its instrument.
    """
    command, seen = u[now, index], x[now - delay]
    if not command.var() > 1e-12:
        return False
    past = np.hstack([x[now - delay - 1], x[now - delay - 2], u[now - 1], u[now - 2]])
    foreseen = _explain(seen, past)
    gain = np.linalg.lstsq(foreseen - seen.mean(axis=0), command - command.mean(), rcond=1e-7)[0]
    sent = np.cov(command, command - seen @ gain)[0, 1]
    return bool(abs(sent) < 0.5 * np.var(command - _explain(command, seen)))


def _filtered(x: Array, u: Array, now: Array, command: Array, free: Array, reach: int) -> bool:
    """Whether a law of low order gives the command exactly, though its own past does not."""
    now, command = now[free], command[free]
    lags = range(min(reach + 3, len(now) // (5 * x.shape[1]), 200 // x.shape[1]))
    if not lags:
        return False
    alone = np.var(command - _explain(command, np.hstack([u[now - lag - 1] for lag in lags])))
    law = np.hstack([u[now - 1], u[now - 2], *(x[now - lag] for lag in lags)])
    return bool(alone > 1e-7 and np.var(command - _explain(command, law)) < 1e-5 * alone)


def _explain(target: Array, causes: Array, rows: Array | slice = slice(None)) -> Array:
    """The affine function of `causes` that is nearest to `target` over `rows`."""
    causes = np.column_stack([causes, np.ones(len(causes))])
    fitted: Array = causes @ np.linalg.lstsq(causes[rows], target[rows], rcond=1e-10)[0]
    return fitted


def _lacking(share: float, cause: str, cure: str = CURE) -> Excitation:
    return Excitation(share, False, f"too little excitation: {cause}; {cure}")
