"""The content of the robot file that a URDF gives, by dotted key."""

import math
from typing import Any

import numpy as np

from scream_ros.identification.urdf.actuation import Actuation
from scream_ros.identification.urdf.bandwidth import cost
from scream_ros.identification.urdf.mechanism import Linearisation
from scream_ros.identification.urdf.reader import Joint

# Trim's largest correction, of a turning and of a sliding joint: rad and m, or the same a second.
CORRECTIONS = {"position": (0.1, 0.02), "velocity": (2.0, 0.1)}
SHARE_OF_RANGE = 0.1  # a joint with a short range gets less
TEST_SIGNAL = {"position": 0.04, "velocity": 0.1}  # of that correction


def model_document(found: Linearisation, hertz: float) -> dict[str, Any]:
    low, high = np.transpose([joint.limits["effort"] for joint in found.actuated])
    limited = np.isfinite(high).all()
    low = np.where(np.isfinite(low), low, -high)
    Q, R = cost(found, hertz)
    return {
        "dt": found.system.dt,
        "state.joints": [joint.name for joint in found.joints],
        "state.wrap": [joint.name for joint in found.joints if joint.kind == "continuous"],
        "model.A": found.system.A,
        "model.B": found.system.B,
        "operating_point.state": np.append(found.pose, np.zeros(len(found.pose))) + 0.0,
        "operating_point.command": found.holding,
        "cost.Q": Q,
        "cost.R": R,
        "limits.u_max": high if limited else None,
        "limits.u_min": low if limited and (low != -high).any() else None,
    }


def trim_document(actuation: Actuation, dt: float) -> dict[str, Any]:
    kind, joints = actuation.interface, actuation.driven
    low, high = np.transpose([joint.limits[kind] for joint in joints])
    corrections = [_correction(joint, kind) for joint in joints]
    document = {
        "dt": dt,
        "state.joints": [joint.name for joint in joints],
        "setpoint.topic": "reference",
        "command.topic": "commands",
        "trim.commands": "positions" if kind == "position" else "speeds",
        "trim.limit": corrections,
        "exploration.amplitude": [float(f"{TEST_SIGNAL[kind] * v:.2g}") for v in corrections],
        "limits.u_min": low if np.isfinite([low, high]).any() else None,
        "limits.u_max": high if np.isfinite([low, high]).any() else None,
    }
    if kind == "position":
        speeds = [min(-j.limits["velocity"][0], j.limits["velocity"][1]) for j in joints]
        speeds = [speed if speed > 0 else math.inf for speed in speeds]
        document["limits.du_max"] = speeds if np.isfinite(speeds).any() else None
        document["state.wrap"] = [joint.name for joint in joints if joint.kind == "continuous"]
    return document


def _correction(joint: Joint, kind: str) -> float:
    low, high = joint.limits[kind]
    largest = CORRECTIONS[kind][joint.kind == "prismatic"]
    return float(f"{min(largest, SHARE_OF_RANGE * (high - low)):.2g}")
