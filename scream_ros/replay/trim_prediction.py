"""What error trim would have left on a recorded run.

With G an axis's response, another command u′ would have given y′ = y + G (u′ − u). Whatever else
moved the axis, friction included, is taken to stay as it was. The node's own ScreamTrim runs on
that y′ from the first step, exploration and all.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.replay.progress import progress
from scream_ros.replay.trim_log import TrimLog
from scream_ros.runtime.trim_law import RobotTrim
from scream_ros.storage.store import Store
from scream_ros.trim.exploration import ROW
from scream_ros.trim.fit import OTHER_GAIN, UNSEEN, fit_response
from scream_ros.trim.response import PROMPT, Response, Responses, frequencies

STRETCHES = (20.0, 120.0)  # seconds: of a test signal's length, and the most that is fitted
LEARNING = (30.0, 40.0)  # seconds that are not scored, at least and at most
SCORED = 10.0  # seconds that must be left
SMOOTH = (
    "its commands are too smooth to show how it responds, and there is no test signal or learned "
    "state"
)
HIDDEN = "its answer to the corrections does not stand out from noise and friction"
STILL = "its command never changes"
FROZEN = "its measurement never changes"
ELSEWHERE = "it does not settle near its command; check its order, its sign and its units"
SHORT = (
    f"the bag has under {LEARNING[0] + SCORED:g} s, and trim explores and learns for most of that"
)


@dataclass(frozen=True)
class Prediction:
    """Errors have a row for each step and a column for each axis; NaN where the bag cannot tell."""

    scored: slice
    recorded: Array
    untrimmed: Array
    trimmed: Array
    correction: Array
    obstacles: list[str]  # why the bag cannot tell, for each axis; empty where it can
    reasons: tuple[str, ...]  # what trim says of each axis at the end
    notes: list[str]


def predict(log: TrimLog, robot: Robot) -> Prediction:
    assert robot.trim
    trim, notes = RobotTrim(robot), []
    if robot.learned_state:
        notes.append(f"Trim {Store(robot.learned_state).restore_policy(robot, trim)}.")
    models = trim.compensator.models
    found = [find_response(log, axis, robot.dt) for axis in range(robot.states)]
    found = [
        models.response(axis) if each in (SMOOTH, HIDDEN, STILL) and models.known[axis] else each
        for axis, each in enumerate(found)
    ]
    seconds = len(log.y) * robot.dt
    unscored = np.clip(seconds / 2, 0 if models.known.all() else LEARNING[0], LEARNING[1])
    if seconds - unscored < SCORED * (1 - 0.01):
        found, unscored = [SHORT] * len(found), 0
    known = np.array([isinstance(each, Response) for each in found])
    changes, v = np.zeros((len(log.y), robot.states, 2)), np.zeros(log.y.shape)
    if known.any():
        _run(
            log,
            trim,
            [each if isinstance(each, Response) else PROMPT for each in found],
            changes,
            v,
        )
    # The sensor's rolling mean is compared with the like mean of the reference, as trim does.
    n = robot.trim.averaged
    recorded = log.y - uniform_filter1d(log.r, n, axis=0, mode="nearest", origin=(n - 1) // 2)
    trimmed, untrimmed, v = (
        np.where(known, each, math.nan)
        for each in (recorded + changes[..., 0], recorded + changes[..., 1], v)
    )
    return Prediction(
        scored=slice(round(unscored / robot.dt), None),
        recorded=recorded,
        untrimmed=np.where((log.u == log.r).all(axis=0), recorded, untrimmed),
        trimmed=trimmed,
        correction=v,
        obstacles=[each if isinstance(each, str) else "" for each in found],
        reasons=trim.status().reasons,
        notes=notes,
    )


def find_response(log: TrimLog, axis: int, dt: float) -> Response | str:
    """Fit the stretch whose commands are the roughest, or say why that shows no response.

    It must show G up to the frequency at which G lags by a quarter turn.
    """
    block = max(round(ROW / dt), 1)
    u, y, follows = (
        each[: len(each) // block * block].reshape(-1, block).mean(axis=1)
        for each in (log.u[:, axis], log.y[:, axis], log.follows)
    )
    if len(u) * block * dt < SCORED:
        return SHORT
    if not (np.ptp(u) and np.ptp(y)):
        return FROZEN if np.ptp(u) else STILL
    valid = follows == 1
    roughness = np.cumsum(np.append(0, np.abs(np.diff(u, 2)) * valid[2:] * valid[1:-1]))
    for seconds in STRETCHES:
        size = min(round(seconds / block / dt), len(roughness) - 1)
        start = int(np.argmax(roughness[size:] - roughness[:-size]))
        rows = slice(start, start + size)
        fit = fit_response(u[rows], u[rows], y[rows], valid[rows] * 1.0, dt, block)
        if fit.response:
            G = fit.response.at(frequencies(dt))
            band = np.logical_and.accumulate(np.unwrap(np.angle(G)) > -math.pi / 2)
            if (fit.error < 0.99 * UNSEEN * np.abs(G))[band].all():
                return fit.response
    if fit.verdict == OTHER_GAIN:
        return ELSEWHERE
    return SMOOTH if (log.u[:, axis] == log.r[:, axis]).all() else HIDDEN


def _run(
    log: TrimLog, trim: RobotTrim, responses: list[Response], changes: Array, v: Array
) -> None:
    """Fill in v, and what y would have gained with it and with no correction at all."""
    plant, change = Responses(trim.axes, trim.dt, steps=1, columns=2), changes[0]
    for axis, response in enumerate(responses):
        plant.assume(axis, response)
    missed = np.maximum(np.rint(np.diff(log.time, prepend=-math.inf) / trim.dt) - 1, 0)
    for t in progress("replaying", len(v), range(len(v))):
        if t and not log.follows[t]:
            trim.gap(int(missed[t]))
        r, changes[t] = log.r[t], change
        v[t] = trim.step(log.y[t] + change[:, 0], r) - r
        change = plant.outputs((np.array([r + v[t], r]) - log.u[t]).T[:, None])[:, 0]
