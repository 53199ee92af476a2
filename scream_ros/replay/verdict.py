"""summary.json, and what it comes to in words."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from scream_ros.identification.comparison import ModelCheck
from scream_ros.replay.overview import Overview
from scream_ros.replay.sensitivity import ERROR, Variant
from scream_ros.runtime.trial import Pairs, describe, saving_of

VERSION = 1
TITLES = {
    "recorded": "As recorded",
    "lqr": "LQR",
    "integral": "LQR with integral action",
    "observer": "Disturbance observer",
    "scream": "Scream.Control",
    "ader": "Ader.Control",
    "ogd": "OGD.Control",
    "clairvoyant": "The limit (clairvoyant)",
}
TABLED_STATES = 2
BASES = {"recorded": "the recorded run", "lqr": "LQR"}
Summary = dict[str, Any]


def summarise(
    bag: str,
    overview: Overview,
    check: ModelCheck,
    variants: list[Variant],
    suspect: str | None,
    trials: Sequence[Pairs],
) -> Summary:
    """`suspect` names a position that its velocity contradicts."""
    log, robot, cost = overview.disturbances.log, overview.disturbances.robot, dict(overview.totals)
    steps, notes = len(log.time), list(log.notes)
    margin = 1e-6 * (robot.u_max - robot.u_min)
    room = np.minimum(robot.u_max - robot.u0 - log.u, log.u + robot.u0 - robot.u_min)
    if beyond := (room < -margin).any(axis=1).sum():
        notes.append(f"{beyond} recorded commands exceed the limits, and are taken to have acted.")
    trusted = check.verdict != "contradicted" and not (overview.falls["scream"] or suspect)
    saving = {
        name: _saving(cost, name) if trusted and not overview.falls[name] else None
        for name in BASES
    }
    held = [variant.cost for variant in variants if not variant.lost]
    summary = {
        "version": VERSION,
        "bag": bag,
        "steps": steps,
        "dt": log.dt,
        "segments": len(log.segments),
        "cost": cost,
        "rms_error": {
            name: dict(zip(robot.names, np.sqrt(squares / steps).tolist()))
            for name, squares in overview.squares.items()
        },
        "saving": saving,
        "saving_range": {
            name: _range([share, *(_saving(costs, name) for costs in held)]) if held else None
            for name, share in saving.items()
        },
        "model_check": check.verdict,
        "model_check_reason": check.reason,
        "model_distance": check.distance if np.isfinite(check.distance) else None,
        "sensors_disagree": suspect,
        "trials": [_trial(pairs, robot.names) for pairs in trials],
        "wrong_models": [asdict(variant) for variant in variants],
        "falls": dict(overview.falls),
        "saturated": {name: count / steps for name, count in overview.saturated.items()},
        "outside_envelope": {name: count / steps for name, count in overview.outside.items()},
        "notes": notes,
    }
    return {"verdict": " ".join(verdict(summary)), **summary}


def verdict(summary: Summary) -> list[str]:
    """The headline, then the sentences that qualify it. What was measured comes first."""
    measured = [f"Measured in a trial: {trial['verdict']}." for trial in summary["trials"]]
    return measured + _predicted(summary)


def _predicted(summary: Summary) -> list[str]:
    if suspect := summary["sensors_disagree"]:
        return [
            f"The sensors of {suspect} and of its velocity disagree, so no saving can be stated.",
            "A sensor's error passes for a disturbance, and cancelling it would move the robot.",
            "Mend the sensor, or have it ignored with null in state.noise, and record again.",
        ]
    check, saving = summary["model_check"], summary["saving"]
    reason = summary["model_check_reason"].rstrip(".") + "."
    if check == "contradicted":
        return [
            "The bag contradicts your model, so no saving can be stated.",
            f"The check: {reason}",
            "A model's error passes for a disturbance, and makes the predicted costs unreliable.",
            "Fit a model to this bag with scream-ros identify, and replay it again.",
        ]
    if summary["falls"]["scream"]:
        claim = "Scream.Control would have lost the robot"
    elif saving["recorded"] is None:
        claim = "the robot never left its operating point, so there was nothing to save"
    else:
        changes = [_change(share, base) for base, share in saving.items() if share is not None]
        claim = f"Scream.Control would have cost {', and '.join(changes)}"
    if check == "confirmed":
        lines = [f"{claim[0].upper()}{claim[1:]}.", f"The bag confirms your model: {reason}"]
    else:
        lines = [f"If your model is right, {claim}.", *_doubts(summary)]
        lines.append(f"The bag cannot confirm the model: {reason}")
    if saving["recorded"] is not None:
        state = next(iter(summary["rms_error"]["scream"]))
        ours, theirs = (summary["rms_error"][name][state] for name in ("scream", "recorded"))
        lines.append(f"The RMS error of {state} would be {ours:.3g} in place of {theirs:.3g}.")
    if saving["recorded"] and summary["cost"]["lqr"] < summary["cost"]["recorded"] / 2:
        lines.append(
            "Plain LQR makes most of that saving. All motion counts as error here: if the robot "
            "was meant to move, give its setpoint topic or its operating point in the robot file."
        )
    if share := summary["outside_envelope"]["scream"]:
        lines.append(
            f"Scream.Control would have been outside the envelope in {share:.2%} of steps."
        )
    return lines


def table(summary: Summary) -> list[list[str]]:
    """Each controller's title, cost, that as a share of two others, and its first errors."""
    cost, rows = summary["cost"], []
    states = list(summary["rms_error"]["recorded"])[:TABLED_STATES]
    for name, total in cost.items():
        title = TITLES[name] + (" (loses the robot)" if summary["falls"][name] else "")
        shares = [f"{total / cost[base]:.3f}" if cost[base] else "" for base in ("recorded", "lqr")]
        errors = [f"{summary['rms_error'][name][state]:.3g}" for state in states]
        rows.append([title, f"{total:.5g}", *shares, *errors])
    return [["Controller", "Cost", "× recorded", "× LQR", *(f"RMS {s}" for s in states)], *rows]


def _trial(pairs: Pairs, names: Sequence[str]) -> dict[str, Any]:
    saving, (on, off) = saving_of(pairs), np.sqrt(np.mean(pairs, axis=0)[:, 1:]).tolist()
    return {
        "verdict": describe(pairs, names),
        "pairs": len(pairs),
        "saving": saving and saving.share,
        "interval": saving and [saving.low if np.isfinite(saving.low) else None, saving.high],
        "rms_error": {"on": dict(zip(names, on)), "off": dict(zip(names, off))},
    }


def _doubts(summary: Summary) -> list[str]:
    lines, off = [], f"With a model {ERROR:.0%} off"
    ranges = [
        f"{_factor(bounds[1])} to {_factor(bounds[0])} times {BASES[base]}'s"
        for base, bounds in summary["saving_range"].items()
        if bounds
    ]
    if ranges:
        lines.append(f"{off}, its cost would be {', and '.join(ranges)}.")
    lost = [variant["lost"] for variant in summary["wrong_models"] if variant["lost"]]
    if lost:
        who = " and ".join(TITLES[name] for name in sorted({n for names in lost for n in names}))
        cases = f"{len(lost)} of {len(summary['wrong_models'])} cases"
        lines.append(f"{off}, {who} would lose the robot in {cases}, which no range includes.")
    return lines


def _saving(cost: dict[str, float], base: str) -> float | None:
    return 1 - cost["scream"] / cost[base] if cost[base] > 0 else None


def _range(shares: list[float | None]) -> list[float] | None:
    known = [share for share in shares if share is not None]
    return [min(known), max(known)] if len(known) == len(shares) else None


def _change(saving: float, base: str) -> str:
    if abs(saving) < 0.005:
        return f"the same as {BASES[base]}"
    if saving > 0.999:
        return f"over 99.9% less than {BASES[base]}"
    digits = 1 if saving > 0.99 else 0
    return f"{abs(saving):,.{digits}%} {'less' if saving > 0 else 'more'} than {BASES[base]}"


def _factor(saving: float) -> str:
    return f"{1 - saving:.{2 if saving < 0.95 else 4}f}"
