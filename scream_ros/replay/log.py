"""From a bag and a robot file to a `Log`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bags.bag import Bag
from scream_ros.config.description import Robot
from scream_ros.errors import ScreamError
from scream_ros.replay.clocks import Stream
from scream_ros.replay.collect import WHOLE, Collector
from scream_ros.replay.left_out import refuse_if_used
from scream_ros.replay.order import Unsorted
from scream_ros.replay.other_sensors import OtherSensors
from scream_ros.replay.pairing import Log, pair
from scream_ros.replay.progress import progress
from scream_ros.runtime.sampler import Layout


def read_log(
    bag: Bag | Path | str,
    robot: Robot,
    namespace: str = "",
    span: tuple[float, float] = WHOLE,
    search: bool = False,
) -> Log:
    """Return the bag's states and commands as distances from the operating point.

    Without a model to estimate them, the states that no sensor measured are NaN.
    `span` limits the states to those logged between two times, in seconds from the first message.
    With `search`, a bag is refused if its commands follow one of its `OtherSensors`.
    """
    opened = bag if isinstance(bag, Bag) else Bag(bag)
    namespace = namespace or opened.namespace(robot.sources[0].topic)

    def collect(sort: bool) -> tuple[Stream, Stream, list[str]]:
        if not search:
            return Collector(opened, robot, span).collect(namespace, sort)
        others = OtherSensors(opened, robot, namespace)
        collector = Collector(opened, robot, span, others.handlers())
        states, commands, notes = collector.collect(namespace, sort)
        named = replace(states, values=states.values[:, : robot.states])
        refuse_if_used(others.signals(), named, commands)
        return states, commands, notes

    try:
        states, commands, notes = collect(sort=False)
    except Unsorted:
        states, commands, notes = collect(sort=True)
    states = _inside_envelope(states, robot, notes)
    commands = replace(commands, values=robot.to_inputs(commands.values) - robot.u0)
    log = pair(states, commands, robot.dt, robot.wrap, partial=True)
    del states, commands  # a long log's memory is needed again

    layout = Layout(robot)
    x, setpoint, effort = (
        log.x[:, part.start - 1 : part.stop - 1]
        for part in (layout.state, layout.setpoint, layout.effort)
    )
    log = replace(log, x=x, notes=notes + log.notes)
    if robot.setpoint:
        log = replace(log, setpoint=np.nan_to_num(robot.deviation(setpoint), copy=False))
    if robot.effort:  # a sample holds the effort of the period before it
        log = replace(log, effort=np.roll(robot.to_inputs(effort), -1, axis=0) - robot.u0)
    return _estimated(log, robot) if robot.model else log


def _inside_envelope(states: Stream, robot: Robot, notes: list[str]) -> Stream:
    """Subtract the operating point. Outside the envelope, the linear model means nothing."""
    x = states.values[:, : robot.states]
    x[:] = robot.deviation(x)
    outside = np.asarray(((x < robot.safety.low) | (x > robot.safety.high)).any(axis=1))
    if outside.all():
        raise ScreamError("safety.envelope: every state of the bag lies outside it")
    if outside.any():
        notes.append(f"{outside.sum()} states outside the envelope were dropped.")
    return states.where(~outside)


def _estimated(log: Log, robot: Robot) -> Log:
    """Fill in what no sensor measured, and filter declared noise, as the node would."""
    missing = [name for name, column in zip(robot.names, log.x.T) if np.isnan(column).any()]
    if missing:
        log.notes.append(f"These states are missing, and were estimated: {', '.join(missing)}.")
    if not (missing or robot.noise.any()):
        return log
    log = replace(log, readings=log.x.copy())
    observer = robot.make_observer()
    starts = {rows.start for rows in log.runs}
    periods = np.maximum(1, np.rint(np.diff(log.time, prepend=0) / log.dt)).astype(int)
    follows = np.ones(len(periods), bool)
    follows[[rows.start for rows in log.segments]] = False
    for t in progress("estimating", len(periods), range(len(periods))):
        count = 1 if follows[t] else 0 if t in starts or periods[t] == 1 else periods[t]
        log.x[t] = observer.estimate(log.x[t].tolist(), count)
        observer.advance(log.u[t])
    return log
