"""series.csv: every step of a replay, in the robot's own units."""

import csv
from typing import TextIO

import numpy as np

from scream_ros.config.description import Robot
from scream_ros.replay.disturbance_log import DisturbanceLog, Trace
from scream_ros.replay.overview import DRAWN


def input_names(robot: Robot) -> list[str]:
    if robot.sharing:
        return ["+".join(robot.sharing.names[group]) for group in robot.sharing.groups]
    return [str(path) for path in robot.command.fields]


def write_series(
    file: TextIO, disturbances: DisturbanceLog, rows: slice, traces: dict[str, Trace]
) -> None:
    """Append a block. The user's names follow a prefix, so no spreadsheet sees a formula."""
    robot = disturbances.robot
    segment = np.searchsorted(disturbances.gaps, np.arange(rows.start, rows.stop), "right") - 1
    columns = [("time", disturbances.log.time[rows]), ("segment", segment)]
    columns += [(f"w.{name}", w) for name, w in zip(robot.names, disturbances.seen(rows).T)]
    for name in DRAWN:
        x, u = traces[name].x + robot.x0, traces[name].u + robot.u0
        columns += [(f"{name}.x.{label}", values) for label, values in zip(robot.names, x.T)]
        columns += [(f"{name}.u.{label}", values) for label, values in zip(input_names(robot), u.T)]
    columns += [(f"cost.{name}", trace.cost) for name, trace in traces.items()]
    names, values = zip(*columns)
    if rows.start == 0:
        csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(names)
    line = ",".join(["%.4f", "%d", *["%.7g"] * (len(names) - 2)]) + "\n"
    file.writelines(line % tuple(row) for row in np.column_stack(values).tolist())
