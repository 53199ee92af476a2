"""What `scream-ros identify` reads: a bag or a CSV file, and the robot file that describes it."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.cli.identify_time import row_times
from scream_ros.config.description import Robot
from scream_ros.config.document import blamed_on, read_document
from scream_ros.config.file import revised, robot_from_mapping
from scream_ros.errors import ScreamError
from scream_ros.files import protect_inputs
from scream_ros.replay.clocks import Stream, usual_period
from scream_ros.replay.left_out import Signal, refuse_if_used
from scream_ros.replay.pairing import Log, pair
from scream_ros.tables import Table, read_table

BAGS = (".mcap", ".db3", ".bag", ".zstd", ".yaml")


def read_input(args: argparse.Namespace, results: list[Path]) -> tuple[Robot, Log]:
    """The robot, without a model, and its log as distances from the operating point.

    None of the `results` may be one of the files that are read.
    """
    args.log.stat()  # a missing file is named before a missing option
    protect_inputs(results, filter(None, [args.log, args.config]))
    if args.state or args.command:
        return _read_csv(args)
    if not (args.log.is_dir() or args.log.suffix.lower() in BAGS):
        names = ", ".join(read_table(args.log).names)
        raise ScreamError(f"a CSV needs --state and --command; its columns are {names}")
    if not args.config:
        raise ScreamError(
            "a bag needs --config with a robot file; "
            "scream-ros inspect BAG --out FILE --mode model starts one"
        )
    # These need the bag libraries, which a CSV does not.
    from scream_ros.bags.bag import Bag
    from scream_ros.replay.log import read_log

    bag = Bag(args.log, args.types)
    protect_inputs(results, bag.files)
    robot = _configured(args.config, args.dt, None)
    return robot, read_log(bag, robot, args.namespace, search=not args.complete)


def _configured(path: Path, dt: float | None, default_dt: float | None) -> Robot:
    with blamed_on(str(path)):
        document = revised(read_document(path), {"model": None, "delay": None})
        if "trim" in document:
            raise ScreamError(
                "describes trim, which needs no model; "
                "scream-ros inspect BAG --out FILE --mode model starts a file for one"
            )
        document["dt"] = dt if dt is not None else document.get("dt", default_dt)
        return robot_from_mapping(document, need_model=False, path=path.absolute())


def _read_csv(args: argparse.Namespace) -> tuple[Robot, Log]:
    if not (args.state and args.command):
        raise ScreamError("a CSV needs both --state and --command")
    for name in args.state + args.command:
        if (args.state + args.command).count(name) > 1:
            raise ScreamError(f"the column {name!r} is given twice")
    table = read_table(args.log)
    with blamed_on(str(args.config)):
        dt = args.dt or (read_document(args.config).get("dt") if args.config else None)
    dt = dt if isinstance(dt, int | float) else None
    if args.dt is None and not (args.time or table.time_name()):
        dt = None  # a robot file gives the model's period, which need not be the log's
    time = row_times(table, args.time, args.time_unit, dt, args.state + args.command)
    states, commands = (
        _stream(table, time, args.state, False),
        _stream(table, time, args.command, True),
    )
    if not args.complete:
        refuse_if_used(_other_columns(table, time, args.state + args.command), states, commands)
    period = _rounded(usual_period(np.unique(states.arrival)))
    if args.config:
        robot = _configured(args.config, args.dt, period)
        states = _with_blanks(states, robot)
        if (robot.states, len(robot.command.fields)) != (states.values.shape[1], len(args.command)):
            raise ScreamError(
                f"{args.config} has {robot.states} states and {len(robot.command.fields)} "
                f"commands, but {len(args.state)} and {len(args.command)} columns were named"
            )
    else:
        dt = period if args.dt is None else args.dt
        robot = robot_from_mapping(_described(args, dt, states, commands), need_model=False)
    states = replace(states, values=robot.deviation(states.values))
    commands = replace(commands, values=robot.to_inputs(commands.values) - robot.u0)
    return robot, pair(states, commands, robot.dt, robot.wrap, partial=True)


def _other_columns(table: Table, time: Array, named: list[str]) -> Iterator[Signal]:
    used = [table.column(name) for name in named]
    for name, column in zip(table.names, table.values.T):
        if not any(np.shares_memory(column, each) for each in used):
            yield name, time, column


def _with_blanks(states: Stream, robot: Robot) -> Stream:
    """Where only the positions were named, put NaN in the columns of their velocities."""
    fields = [field for source in robot.sources for field in source.fields]
    sensed = [state for state, field in enumerate(fields) if field]
    for given in (sensed, np.setdiff1d(sensed, [velocity for _, velocity in robot.pairs])):
        if len(given) == states.values.shape[1]:
            values = np.full((len(states.values), robot.states), np.nan)
            values[:, given] = states.values
            return replace(states, values=values)
    return states


def _stream(table: Table, time: Array, names: list[str], hold: bool) -> Stream:
    """Columns on common rows, also where each topic has rows of its own.

    Commands hold until the next. States take the rows of the slowest, and the others are
    interpolated.
    """
    values = np.column_stack([table.column(name) for name in names])
    given = np.isfinite(values) & np.isfinite(time)[:, None]
    for name, count in zip(names, given.sum(axis=0), strict=True):
        if count < 3:
            raise ScreamError(f"{table.path}: {name!r} has {count} values with a time")
    rows = np.flatnonzero(given.any(axis=1) if hold else given[:, given.sum(axis=0).argmin()])
    for column, known in zip(values.T, map(np.flatnonzero, given.T), strict=True):
        absent = np.setdiff1d(rows, known)
        if hold:
            column[absent] = column[known[np.maximum(np.searchsorted(known, absent) - 1, 0)]]
        else:
            column[absent] = np.interp(time[absent], time[known], column[known])
    return Stream(time[rows], values[rows])


def _rounded(period: float) -> float:
    """The period or the rate as its maker would have typed it, if either is that near."""
    if not 0 < period < np.inf:
        raise ScreamError("the time column does not advance")
    for typed in (float(f"{period:.2g}"), 1 / float(f"{1 / period:.2g}")):
        if abs(typed / period - 1) < 0.002:
            return typed
    nearest = float(f"{period:.1g}")
    return nearest if abs(nearest / period - 1) < 0.025 else float(f"{period:.3g}")


def _described(args: argparse.Namespace, dt: float, *streams: Stream) -> dict[str, Any]:
    """A robot file for bare columns. It holds zero, except where the log stays far from zero."""
    state, command = (
        np.where(np.abs(values.mean(axis=0)) > 3 * values.std(axis=0), values.mean(axis=0), 0)
        for values in (stream.values for stream in streams)
    )
    return {
        "dt": dt,
        "state": {"topic": "state", "type": "std_msgs/msg/Float64MultiArray", "names": args.state},
        "operating_point": {"state": state, "command": command},
    }
