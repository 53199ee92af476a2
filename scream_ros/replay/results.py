"""A whole replay: from a log to the three files of results."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from scream_ros.config.description import Robot
from scream_ros.control.controller import Controller
from scream_ros.identification.comparison import ModelCheck
from scream_ros.replay.counterfactual import Comparison
from scream_ros.replay.disturbance_log import DisturbanceLog
from scream_ros.replay.overview import Overview
from scream_ros.replay.pairing import Log
from scream_ros.replay.progress import progress
from scream_ros.replay.report import render
from scream_ros.replay.sensitivity import variants
from scream_ros.replay.sensors import contradicted_position
from scream_ros.replay.series import write_series
from scream_ros.replay.verdict import Summary, summarise
from scream_ros.runtime.trial import Pairs

FILES = ("report.html", "summary.json", "series.csv")


def replay(
    log: Log, robot: Robot, check: ModelCheck, out: Path, title: str, trials: Sequence[Pairs] = ()
) -> tuple[Summary, Controller]:
    """Write `FILES` into `out`, all or none. Also return the robot's controller, as it ended."""
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
        report, figures, series = (Path(folder, name) for name in FILES)
        disturbances = DisturbanceLog(log, robot)
        comparison, overview = Comparison(disturbances), Overview(disturbances)
        with (
            series.open("w", encoding="utf-8") as file,
            progress("replaying", disturbances.steps) as bar,
        ):
            for rows, traces in comparison.run(overview.blocks()):
                overview.add(rows, traces)
                write_series(file, disturbances, rows, traces)
                bar.update(rows.stop - rows.start)
        if suspect := contradicted_position(disturbances, overview.totals):
            check = ModelCheck(
                "unverifiable", f"the sensors of {suspect} and its velocity disagree"
            )
        wrong = variants(disturbances) if check.verdict == "unverifiable" and not suspect else []
        summary = summarise(title, overview, check, wrong, suspect, trials)
        figures.write_text(json.dumps(summary, indent=2, allow_nan=False) + "\n")
        report.write_text(render(summary, overview), encoding="utf-8")
        for path in (report, figures, series):
            path.replace(out / path.name)
    return summary, comparison.rollouts[robot.algorithm].controller
