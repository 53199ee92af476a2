"""A trim replay's figures, and what they mean in words."""

from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.replay.trim_log import TrimLog
from scream_ros.replay.trim_prediction import SHORT, SMOOTH, Prediction

DOUBT = 2  # the factor to allow on a prediction; `bench replayed_trim` measures what is needed
Summary = dict[str, Any]
ADVICE = {
    SMOOTH: "To find out, record while the node explores, or name its controller.learned_state.",
    SHORT: "Record a minute or more.",
}


def summarise(title: str, log: TrimLog, robot: Robot, found: Prediction) -> Summary:
    """Errors are RMS over the scored steps, in each axis's own units; None where unknown."""
    assert robot.trim
    rows, axes = found.scored, []
    for axis, name in enumerate(robot.names):
        errors = (found.recorded, found.untrimmed, found.trimmed)
        recorded, untrimmed, trimmed = (_rms(each[rows, axis]) for each in errors)
        at_limit = np.abs(found.correction[rows, axis]) >= 0.999 * robot.trim.limit[axis]
        axes.append(
            {
                "name": name,
                "recorded": recorded,
                "untrimmed": untrimmed,
                "trimmed": trimmed,
                "largest": None if untrimmed is None else float(abs(errors[1][rows, axis]).max()),
                "at_limit": None if trimmed is None else float(at_limit.mean()),
                "cannot_tell": found.obstacles[axis] or None,
                "status": None if trimmed is None else found.reasons[axis],
            }
        )
    summary = {
        "bag": title,
        "steps": len(log.y),
        "dt": robot.dt,
        "scored_from": float(log.time[rows][0]),
        "axes": axes,
        "notes": found.notes + log.notes,
    }
    return {"verdict": " ".join(verdict(summary))} | summary


def verdict(summary: Summary) -> list[str]:
    """A headline, then its conditions."""
    axes = summary["axes"]
    told = [axis for axis in axes if axis["trimmed"] is not None]
    if not told:
        lines = ["The bag cannot tell what error trim would have left."]
    else:
        lines = [_headline(told, len(axes))]
        lines.append(f"This rests on a linear model: the true error may be {DOUBT} times as large.")
    for obstacle, names in _grouped(axes, "cannot_tell").items():
        lines.append(f"No figure for {names}: {obstacle}. {ADVICE.get(obstacle, '')}".strip())
    for status, names in _grouped(told, "status").items():
        if status != "learning":
            lines.append(f"At the end, trim's status for {names} is: {status}.")
    if limited := ", ".join(axis["name"] for axis in told if axis["at_limit"] > 0.01):
        lines.append(f"The correction of {limited} is often at trim.limit; a larger one may help.")
    return lines


def table(summary: Summary) -> list[list[str]]:
    """A heading, and a row for each axis."""
    rows = [[f"RMS error from {summary['scored_from']:.0f} s on", "recorded", "untrimmed"]]
    rows[0] += ["(largest)", "trimmed", "share"]
    for axis in summary["axes"]:
        figures = (
            *(axis[key] for key in ("recorded", "untrimmed", "largest", "trimmed")),
            _share(axis),
        )
        digits = (3, 3, 3, 2, 2)
        cells = ["?" if each is None else f"{each:.{n}g}" for each, n in zip(figures, digits)]
        rows.append([axis["name"], *cells])
    return rows


def _headline(told: list[Summary], axes: int) -> str:
    """Axes may differ in their units, so their errors are not added up."""
    which = "" if len(told) == axes else f", on the {len(told)} of {axes} axes that the bag shows"
    shares = [share for axis in told if (share := _share(axis)) is not None]
    if not shares or min(shares) > 1 / DOUBT:
        return f"The bag shows no clear gain from trim{which}."
    ends = (float(f"{100 * share:.2g}") for share in (min(shares), max(shares)))
    span = " to ".join(dict.fromkeys(f"{end:g}%" for end in ends))
    worst = max(told, key=lambda axis: axis["untrimmed"])
    return (
        f"Trim would have left about {span} of the error{which}: "
        f"{worst['trimmed']:.2g} of {worst['untrimmed']:.3g} on {worst['name']}."
    )


def _share(axis: Summary) -> float | None:
    known = axis["trimmed"] is not None and axis["untrimmed"]
    return float(axis["trimmed"] / axis["untrimmed"]) if known else None


def _grouped(axes: list[Summary], key: str) -> dict[str, str]:
    """For each value under `key`, the names of the axes that have it."""
    values = dict.fromkeys(axis[key] for axis in axes if axis[key])
    return {v: ", ".join(axis["name"] for axis in axes if axis[key] == v) for v in values}


def _rms(error: Array) -> float | None:
    return float(np.sqrt(np.mean(error**2))) if np.isfinite(error).all() else None
