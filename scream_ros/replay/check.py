"""Whether a log confirms the robot's model, contradicts it, or cannot tell."""

from dataclasses import replace

import numpy as np
from numpy.linalg import LinAlgError

from scream_ros.config.description import Robot
from scream_ros.config.exploring import missing_velocities
from scream_ros.errors import ScreamError
from scream_ros.identification.comparison import ModelCheck, compare
from scream_ros.identification.excitation import CURE, excitation
from scream_ros.identification.resampling import UNEVEN
from scream_ros.identification.segments import SAMPLE
from scream_ros.identification.velocities import Pair, differenced
from scream_ros.replay.pairing import Log

STRETCHES = 10  # of a long log, spread over it


def check_model(log: Log, robot: Robot, only_feedback: bool = False) -> ModelCheck:
    """`only_feedback` says that the commands are known to hold no test signal."""
    try:
        missing = unmeasured(log, robot)
    except ScreamError as error:
        return ModelCheck("unverifiable", str(error))
    steps = len(log.time)
    if steps > SAMPLE:
        starts = [steps * part // STRETCHES for part in range(STRETCHES)]
        windows = [slice(start, start + SAMPLE // STRETCHES) for start in starts]
        log = replace(log, segments=_within(log.segments, windows), runs=_within(log.runs, windows))
    if fault := feedback_alone(log, missing):
        return ModelCheck("unverifiable", fault)
    try:
        result = compare(log.even_runs(), robot.system, robot.delay, robot.Q, robot.R, missing)
    except LinAlgError:  # the costs are still worth having
        return ModelCheck("unverifiable", f"no model could be fitted to it; {CURE}")
    if only_feedback and result.verdict == "confirmed":
        # A learner's changing policy looks like a test signal, but follows the disturbance.
        reason = f"it agrees with the model, but the node's commands are pure feedback; {CURE}"
        return ModelCheck("unverifiable", reason, result.distance)
    return result


def unmeasured(log: Log, robot: Robot) -> list[Pair]:
    """The velocities that the log lacks or the file ignores, each after its position."""
    return missing_velocities(robot, np.flatnonzero(np.isnan(log.measured).any(axis=0)).tolist())


def feedback_alone(log: Log, missing: list[Pair]) -> str:
    """Why an unevenly sampled log lacks excitation, if it does. An even grid would blur that."""
    intervals = np.concatenate([np.diff(log.time[rows]) for rows in log.segments])
    if not intervals.std() > UNEVEN * log.dt:
        return ""
    excited = excitation(differenced(log.pairs(), missing, log.dt), log.dt)
    return "" if excited.sufficient else excited.reason


def _within(stretches: list[slice], windows: list[slice]) -> list[slice]:
    overlaps = (
        slice(max(rows.start, window.start), min(rows.stop, window.stop))
        for window in windows
        for rows in stretches
    )
    return [rows for rows in overlaps if rows.stop - rows.start > 1]
