"""Does a log hold anything but feedback?

If u = -K x throughout, every model (A + ΔK, B + Δ) fits the log equally well, and a fit returns
whichever the noise favours. So a command counts as excited only if it shows a signal of its own:

- a random one, as surprises that nothing in the past predicts and that are independent of the
  robot's situation; or
- a smooth one, as a rest u + K x that follows its own past, whatever the states do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.signal import periodogram

from scream_ros.arrays import Array
from scream_ros.identification.independence import (
    follows_itself,
    local_share,
    noise_only,
    repeated_share,
    sweeps,
)
from scream_ros.identification.laws import Rows, beyond, history, left
from scream_ros.identification.segments import Segment, length, longest_delay, spread
from scream_ros.identification.whitening import filter_bank

LEAST_SHARE = 1e-3  # of a command's variance
MOST_DEPENDENT = 0.3  # of its surprises
BROADBAND = 0.2  # the share of u + K x that must be a surprise, for that alone to show a signal
FEW_EVENTS = 15
MOST_ROWS = 20_000
MOST_CAUSES = 300
CURE = "add a random test signal to the commands, or let the node explore"


@dataclass(frozen=True)
class Excitation:
    """`share` is the part of the worst input's variance that one gain does not explain."""

    share: float
    sufficient: bool
    reason: str
    smooth: bool = False  # each command follows from its own past, whatever the state does
    tones: bool = False  # each is a single steady tone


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
    longest = u[max(rows, key=len)[:MOST_ROWS]]
    if _one_tone(longest):
        return _lacking(0.0, "the commands hold one steady tone, which shows only one frequency")
    past = _past(x, u, now, reach)
    verdicts = [_judge(x, u, now, past, index, reach) for index in range(u.shape[1])]
    worst = min(verdicts, key=lambda verdict: (verdict.sufficient, verdict.share))
    own = history(u, now, range(1, min(reach + 3, 12)))
    alone, helped = (
        left(u[now], causes).var(axis=0) + 1e-12
        for causes in (own, np.hstack([own, x[now], x[now - 1]]))
    )
    smooth = bool(((alone < 1e-3) & (helped > 0.5 * alone)).all())
    return replace(worst, smooth=smooth, tones=all(_one_tone(each[:, None]) for each in longest.T))


def _judge(x: Array, u: Array, now: Rows, past: Array, index: int, reach: int) -> Excitation:
    name = "the command" if u.shape[1] == 1 else f"command {index + 1}"
    command = u[now, index]
    variance = command.var()
    if not variance > 1e-12:
        return _lacking(0.0, f"{name} never changes")
    delay = min(range(reach + 1), key=lambda lag: left(command, x[now - lag]).var())
    share = min(np.mean(beyond(command, x[now - lag]) ** 2) for lag in {0, delay}) / variance
    feedback = f"{name} is pure state feedback"
    if not share > LEAST_SHARE:
        return _lacking(share, feedback)
    if index:
        share = min(
            share, left(command, np.hstack([x[now - delay], u[now, :index]])).var() / variance
        )
        if not share > LEAST_SHARE:
            cure = "vary the commands independently, or identify one at a time"
            return _lacking(share, f"{name} only follows the other commands and the state", cure)

    free = now[(command > command.min()) & (command < command.max())]
    free = free if len(free) > 5 * (x.shape[1] + 1) else now
    if any(noise_only(x, u, free, index, lag, reach) for lag in {0, max(delay - 1, 0), delay}):
        return _lacking(0.0, f"{feedback}, and the rest of it is noise in the log")
    surprise = beyond(command, past)
    unforeseen = np.mean(surprise**2) * len(now) / (len(now) - past.shape[1])
    # Feedback that is nearly linear leaves surprises too, but the states then foretell the rest.
    shown = unforeseen > BROADBAND * share * variance or follows_itself(
        x, u, now, index, unforeseen
    )
    if unforeseen > LEAST_SHARE * share * variance:
        shown = shown and _dependent_share(x, u, now, index, delay, surprise) < MOST_DEPENDENT
        shown = shown or sweeps(x, u, now, index)
    if shown:
        return Excitation(share, True, f"{share:.1%} of {name} is independent of the state")
    events = np.sum(surprise**2) ** 2 / (np.sum(surprise**4) + 1e-300)
    if events < FEW_EVENTS and unforeseen > LEAST_SHARE * variance:
        cause = f"too few events: {name} changes of its own accord only about {events:.0f} times"
        return _lacking(0.0, cause)
    return _lacking(0.0, f"{feedback}, as far as the log shows: no part of it is independent")


def _past(x: Array, u: Array, now: Rows, reach: int) -> Array:
    """What a law could use: the latest states and commands, the states' slow trends and sums."""
    n, m = x.shape[1], u.shape[1]
    room = min(len(now) // 8, MOST_CAUSES)
    depth = int(np.clip(0.6 * room / (n + m), 2, reach + 3))
    order = int(np.clip((room - depth * (n + m)) // n - 1, 0, 11))
    trends = [filter_bank(column[:, None], order)[now, 3:, 0] for column in x.T]
    sums = np.cumsum(x, axis=0)[now] / len(x)
    latest = history(x, now, range(depth)), history(u, now, range(1, depth))
    return np.column_stack([*latest, *trends, sums, now / len(x)])


def _dependent_share(x: Array, u: Array, now: Rows, index: int, lag: int, surprise: Array) -> float:
    command, last = u[now, index], u[now - 1, index]
    seen = np.hstack([x[now - each] for each in {0, lag}])
    asked = command - left(command, np.column_stack([seen, x[now - 1], last]))
    situations = x[now], np.column_stack([seen, last]), np.column_stack([asked, last])
    local = local_share(surprise, np.column_stack([seen, x[now - lag - 1], last]))
    return max(local, *(repeated_share(surprise, each) for each in situations))


def _one_tone(u: Array) -> bool:
    """Whether nearly all the commands' power lies in one line of the spectrum."""
    power = periodogram(u, window="blackmanharris", axis=0)[1].sum(axis=1)
    peak = int(power.argmax())
    return bool(peak > 4 and power[peak - 4 : peak + 5].sum() > 0.99 * power.sum())


def _lacking(share: float, cause: str, cure: str = CURE) -> Excitation:
    return Excitation(float(share), False, f"too little excitation: {cause}; {cure}")
