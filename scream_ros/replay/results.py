"""A whole replay: from a log to the three files of results."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from scream_ros.config.description import Robot
from scream_ros.control.controller import Controller
from scream_ros.identification.comparison import Comparison
from scream_ros.replay.counterfactual import Race
from scream_ros.replay.course import Course
from scream_ros.replay.overview import Overview
from scream_ros.replay.pairing import Log
from scream_ros.replay.progress import progress
from scream_ros.replay.report import render
from scream_ros.replay.sensitivity import variants
from scream_ros.replay.series import write_series
from scream_ros.replay.verdict import Summary, summarise

FILES = ("report.html", "summary.json", "series.csv")


def replay(
    log: Log, robot: Robot, check: Comparison, out: Path, title: str
) -> tuple[Summary, Controller]:
    """Write `FILES` into `out`, all or none. Also return the robot's controller, as it ended."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
        report, figures, series = (Path(folder, name) for name in FILES)
        course = Course(log, robot)
        race, overview = Race(course), Overview(course)
        with series.open("w", encoding="utf-8") as file, progress("replaying", course.steps) as bar:
            for rows, traces in race.run(overview.blocks()):
                overview.add(rows, traces)
                write_series(file, course, rows, traces)
                bar.update(rows.stop - rows.start)
        wrong = variants(course) if check.verdict == "unverifiable" else []
        summary = summarise(title, overview, check, wrong)
        figures.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n")
        report.write_text(render(summary, overview), encoding="utf-8")
        for path in (report, figures, series):
            path.replace(out / path.name)
    return summary, race.riders[robot.algorithm].controller
