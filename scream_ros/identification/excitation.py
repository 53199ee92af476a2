"""Does a log hold anything but feedback?

If u = -K x throughout, every model (A + ΔK, B + Δ) fits the log equally well, and a fit returns
whichever the noise favours. So the commands are first explained as feedback, in the forms that
robots have it, and only what is left counts as excitation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from scream_ros.arrays import Array
from scream_ros.identification import laws
from scream_ros.identification.segments import Segment, length, longest_delay, spread

LEAST_SHARE = 1e-3  # of a command's variance
MOST_ROWS = 20_000
CURE = "add a random test signal to the commands, or let the node explore"


@dataclass(frozen=True)
class Excitation:
    """`share` is the part of the worst input's variance that feedback does not explain."""

    share: float
    sufficient: bool
    reason: str
    smooth: bool = False  # each command follows from its own past, whatever the state does


def excitation(segments: Sequence[Segment], dt: float = 0.01) -> Excitation:
    """Judge a log. `dt` only sets how much delay in the feedback is looked for."""
    reach = longest_delay(segments, dt)
    ends = np.cumsum([0] + [len(x) for x, _ in segments])
    rows = [np.arange(start + reach + 3, end - reach - 1) for start, end in pairwise(ends)]
    if not rows or sum(map(len, rows)) < 10 * sum(part.shape[1] for part in segments[0]):
        return _lacking(0.0, f"only {length(segments)} samples", "record for longer, without gaps")
    now = np.concatenate(rows)
    if len(now) > MOST_ROWS:  # forty stretches, spread over the log
        parts = np.array_split(now, 40)
        now = np.concatenate([part[: MOST_ROWS // 40] for part in parts])
    x, u = (np.vstack(parts) for parts in zip(*segments, strict=True))
    x, u = ((values - values.mean(axis=0)) / spread(values) for values in (x, u))
    verdicts = [_judge(x, u, now, index, reach) for index in range(u.shape[1])]
    worst = min(verdicts, key=lambda verdict: (verdict.sufficient, verdict.share))
    own = laws.history(u, now, range(1, min(reach + 3, 12)))
    alone, helped = (
        laws.left(u[now], causes).var(axis=0) + 1e-12
        for causes in (own, np.hstack([own, x[now], x[now - 1]]))
    )
    return replace(worst, smooth=bool(((alone < 1e-3) & (helped > 0.5 * alone)).all()))


def _judge(x: Array, u: Array, now: laws.Rows, index: int, reach: int) -> Excitation:
    name = "the command" if u.shape[1] == 1 else f"command {index + 1}"
    command = u[now, index]
    low, high, variance = command.min(), command.max(), command.var()
    if not variance > 1e-12:
        return _lacking(0.0, f"{name} never changes")
    free = (command > low) & (command < high)
    if free.sum() < 5 * (x.shape[1] + 1):
        free[:] = True

    def rest(delay: int) -> Array:
        law = x[now - delay] @ laws.weights(command[free], x[now[free] - delay])
        return command - np.clip(law + np.mean((command - law)[free]), low, high)

    shares = [float(np.mean(rest(delay) ** 2) / variance) for delay in range(reach + 1)]
    share, delay = min(shares), int(np.argmin(shares))
    feedback = f"{name} is pure state feedback"
    if not share > LEAST_SHARE:
        traits = ["saturated"] * bool(np.mean(~free) > 0.01) + [f"{delay} steps late"] * (delay > 0)
        return _lacking(share, feedback + (f" ({', '.join(traits)})" if traits else ""))
    rows, delays = now[free], {0, max(delay - 1, 0), delay}
    if laws.rounded(command, rest(delay)):
        return _lacking(0.0, f"{feedback} (rounded to steps)")
    if any(laws.scheduled(x, u, rows, index, lag) for lag in delays):
        return _lacking(0.0, f"{feedback} (with a gain that changes)")
    if laws.dynamic(x, u, rows, index, reach):
        return _lacking(0.0, f"{feedback} (through a filter, an integrator or a learner)")
    if any(laws.noise_only(x, u, rows, index, lag, reach) for lag in delays):
        return _lacking(0.0, f"{feedback} (the rest of it is noise in the log)")
    if index:
        others = np.hstack([x[now - delay], u[now, :index]])
        share = min(share, float(laws.left(command, others).var() / variance))
        if not share > LEAST_SHARE:
            cure = "vary the commands independently, or identify one at a time"
            return _lacking(share, f"{name} only follows the other commands and the state", cure)
    return Excitation(share, True, f"{share:.1%} of {name} is independent of the state")


def _lacking(share: float, cause: str, cure: str = CURE) -> Excitation:
    return Excitation(share, False, f"too little excitation: {cause}; {cure}")
