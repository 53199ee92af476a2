"""Whether a log confirms the robot's model, contradicts it, or cannot tell."""

from dataclasses import replace

from numpy.linalg import LinAlgError

from scream_ros.config.description import Robot
from scream_ros.identification.comparison import MOST_SAMPLES, Comparison, compare
from scream_ros.identification.excitation import CURE, excitation
from scream_ros.replay.pairing import Log

STRETCHES = 10  # of a long log, spread over it


def check_model(log: Log, robot: Robot, only_feedback: bool = False) -> Comparison:
    """`only_feedback` says that the commands are known to hold no test signal."""
    if log.estimated:  # by the model itself, which therefore cannot be judged by them
        return Comparison("unverifiable", f"it lacks {', '.join(log.estimated)}")
    steps = len(log.time)
    if steps > MOST_SAMPLES:
        starts = [steps * part // STRETCHES for part in range(STRETCHES)]
        windows = [slice(start, start + MOST_SAMPLES // STRETCHES) for start in starts]
        log = replace(log, segments=_within(log.segments, windows), runs=_within(log.runs, windows))
    excited = excitation(log.pairs(), log.dt)  # before an even grid blurs the feedback law
    if not excited.sufficient:
        return Comparison("unverifiable", excited.reason)
    try:
        result = compare(log.even_runs(), robot.system, robot.delay, robot.Q, robot.R)
    except LinAlgError:  # the costs are still worth having
        return Comparison("unverifiable", f"no model could be fitted to it; {CURE}")
    if only_feedback and result.verdict == "confirmed":
        # A learner's changing policy looks like a test signal, but follows the disturbance.
        reason = f"it agrees with the model, but the node's commands are pure feedback; {CURE}"
        return Comparison("unverifiable", reason, result.distance)
    return result


def _within(stretches: list[slice], windows: list[slice]) -> list[slice]:
    overlaps = (
        slice(max(rows.start, window.start), min(rows.stop, window.stop))
        for window in windows
        for rows in stretches
    )
    return [rows for rows in overlaps if rows.stop - rows.start > 1]
