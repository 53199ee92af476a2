"""report.html: one file that needs no network. report.js draws it with Plotly."""

import base64
import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from scream_ros.arrays import Array
from scream_ros.replay.overview import DRAWN, Overview, spectrogram
from scream_ros.replay.series import input_names
from scream_ros.replay.verdict import TITLES, Summary, table, verdict


def render(summary: Summary, overview: Overview) -> str:
    headline, *details = verdict(summary)
    robot, seconds = overview.disturbances.robot, summary["steps"] * summary["dt"]
    hints = ["Drag across a plot to zoom them all; double-click to see everything again."]
    if len(overview.disturbances.restarts) > 1:
        hints.append("Grey bands are gaps and jumps in time.")
    if overview.bucket > 1:
        hints.append(
            f"Lines join the extremes of every {overview.bucket} steps; series.csv has all."
        )
    if len(overview.states) < robot.states or len(overview.inputs) < robot.inputs:
        hints.append("Only the states and commands that cost most are drawn.")
    page = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        bag=escape(summary["bag"]),
        extent=f"{summary['steps']:,} steps of {summary['dt']:g} s ({seconds:,.1f} s)",
        check=summary["model_check"],
        headline=escape(headline),
        details="".join(f"<p>{escape(line)}</p>" for line in details),
        table=_table(summary),
        hints=" ".join(hints),
        notes="".join(
            f"<li>{escape(n)}</li>" for n in summary["notes"] or ["Nothing was dropped."]
        ),
        data=json.dumps(_data(summary, overview), allow_nan=False).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script=files(__package__).joinpath("report.js").read_text("utf-8"),
    )


def _table(summary: Summary) -> str:
    heading, *rows = table(summary)
    cost = summary["cost"]
    longest = max(total for name, total in cost.items() if not summary["falls"][name]) or 1
    lines = [
        "<tr>"
        + "".join(f"<th>{escape(cell)}</th>" for cell in [*heading, "At a limit", ""])
        + "</tr>"
    ]
    for name, row in zip(cost, rows):
        limited = "" if name == "clairvoyant" else f"{summary['saturated'][name]:.1%}"
        bar = f'<div class="bar" style="width:{min(1, cost[name] / longest):.1%}"></div>'
        cells = "".join(f"<td>{cell}</td>" for cell in [*row, limited, bar])
        lines.append(f'<tr class="{name}">{cells}</tr>')
    return "\n".join(lines)


def _data(summary: Summary, overview: Overview) -> dict[str, Any]:
    robot, series = overview.disturbances.robot, overview.series()
    times, frequencies, power = spectrogram(overview.disturbances)
    when, fade, *weights = overview.statuses().T
    limits = zip(input_names(robot), robot.u_min, robot.u_max)
    inputs = [
        {"index": j, "name": name, "limits": [float(b) for b in bounds if np.isfinite(b)]}
        for j, (name, *bounds) in enumerate(limits)
    ]
    return {
        "titles": {name: TITLES[name] for name in summary["cost"]},
        "drawn": DRAWN,
        "silences": overview.silences(),
        "states": [{"index": i, "name": robot.names[i]} for i in overview.states],
        "inputs": [inputs[j] for j in overview.inputs],
        "time": _packed(series.pop("time"), "<f8"),
        "series": {key: _packed(values) for key, values in series.items()},
        "status": {
            "time": _packed(when),
            "fade": _packed(fade),
            "weights": [_packed(w) for w in weights],
        },
        "spectrum": {
            "time": times.tolist(),
            "frequency": frequencies.tolist(),
            "power": [_packed(row) for row in power],
        },
    }


def _packed(values: Array, kind: str = "<f4") -> str:
    return base64.b64encode(np.clip(values, -1e38, 1e38).astype(kind).tobytes()).decode()
