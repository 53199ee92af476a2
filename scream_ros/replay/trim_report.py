"""A whole replay of a trim file: from a log to the three files of results."""

import csv
import json
import math
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from plotly.subplots import make_subplots

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.replay.results import FILES
from scream_ros.replay.trim_log import TrimLog
from scream_ros.replay.trim_prediction import Prediction, predict
from scream_ros.replay.trim_verdict import Summary, summarise, table, verdict

MOST_POINTS = 4000  # of a line
COLOURS = {"recorded": "#8a8f98", "untrimmed": "#e69f00", "trimmed": "#0059b3"}
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Replay of {bag}</title>
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<style>
 body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 1100px; margin: 24px auto; }}
 td {{ padding: 4px 16px; text-align: right; border-bottom: 1px solid #e4e7eb; }}
 td:first-child {{ text-align: left; padding-left: 0; }}
 tr:first-child {{ font-weight: 600; }}
</style></head>
<body><p>Replay of {bag}</p><h1>{headline}</h1>{details}<table>{table}</table>
<h2>Measurement less reference</h2>{plot}
<h2>What was dropped or assumed</h2><ul>{notes}</ul></body></html>
"""


def replay_trim(log: TrimLog, robot: Robot, out: Path, title: str) -> list[str]:
    """Write `FILES` into `out`, all or none, and return the lines to print."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
        report, figures, series = (Path(folder, name) for name in FILES)
        found = predict(log, robot)
        summary = summarise(title, log, robot, found)
        figures.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n")
        report.write_text(_page(summary, log, found), encoding="utf-8")
        _write_series(series, log, robot, found)
        for path in (report, figures, series):
            path.replace(out / path.name)
    rows = table(summary)
    width = max(len(name) for name, *_ in rows)
    lines = [name.ljust(width) + "".join(c.rjust(11) for c in cells) for name, *cells in rows]
    return [*verdict(summary), "", *lines, "", *summary["notes"]]


def _errors(found: Prediction) -> dict[str, Array]:
    return dict(zip(COLOURS, (found.recorded, found.untrimmed, found.trimmed)))


def _write_series(path: Path, log: TrimLog, robot: Robot, found: Prediction) -> None:
    """The user's names follow a prefix, so no spreadsheet sees a formula."""
    columns = {"reference": log.r, **_errors(found), "correction": found.correction}
    with path.open("w", encoding="utf-8") as file:
        names = ["time", *(f"{kind}.{name}" for kind in columns for name in robot.names)]
        csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(names)
        formats = ["%.4f", *["%.7g"] * (len(names) - 1)]
        np.savetxt(file, np.column_stack([log.time, *columns.values()]), formats, ",")


def _page(summary: Summary, log: TrimLog, found: Prediction) -> str:
    names = [escape(axis["name"]) for axis in summary["axes"]]
    figure = make_subplots(len(names), shared_xaxes=True, subplot_titles=names)
    for kind, errors in _errors(found).items():
        shown = np.flatnonzero(np.isfinite(errors[0]) & (kind != "untrimmed" or not log.direct))
        for axis in shown.tolist():
            rows = _extremes(errors[:, axis])
            style = {"name": kind, "legendgroup": kind, "showlegend": axis == shown.tolist()[0]}
            line = {"color": COLOURS[kind], "width": 1}
            figure.add_scatter(
                x=log.time[rows], y=errors[rows, axis], line=line, row=axis + 1, col=1, **style
            )
    figure.update_layout(height=120 + 190 * len(names), template="plotly_white", margin={"t": 40})
    figure.update_xaxes(title="time (s)", row=len(names))
    headline, *details = map(escape, verdict(summary))
    return PAGE.format(
        bag=escape(summary["bag"]),
        headline=headline,
        details="".join(f"<p>{line}</p>" for line in details),
        table="".join(f"<tr><td>{'<td>'.join(map(escape, row))}" for row in table(summary)),
        plot=figure.to_html(full_html=False, config={"displaylogo": False}),
        notes="".join(f"<li>{escape(n)}" for n in summary["notes"] or ["Nothing was dropped."]),
    )


def _extremes(values: Array) -> NDArray[np.intp]:
    """The rows that hold each stretch's least and greatest value."""
    size = math.ceil(2 * len(values) / MOST_POINTS)
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])
