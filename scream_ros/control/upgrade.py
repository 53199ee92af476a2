"""What was learned, out of the snapshots that releases 0.1 and 0.2 stored (formats 1 and 2)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scream_ros.errors import ScreamError
from scream_ros.learned import Learned
from scream_ros.stateful import Snapshot, prefixed, under

_RENAMED = {
    "basis": "taps.L",
    "basis_inverse": "taps.back",
    "delay": "estimator.delay",
    "weights": "learners.ensemble.hedge.weights",
    "moments": "learners.forecasters.moments",
    "forecast_errors": "learners.forecasters.errors",
    "covariance": "learners.whitening.C",
    "feedback_cost": "learners.free",
}


def upgraded(snapshot: Mapping[str, Any]) -> Snapshot:
    """Return the entries that every release reads, from any controller's old snapshot."""
    try:
        settings = {key: snapshot[key] for key in ("frozen", "authority")}
        command = snapshot["sent"][: len(snapshot["u"])]
        return settings | {"command": command} | prefixed("learned.", _learned(snapshot))
    except KeyError as error:
        raise ScreamError(f"learned state: {error} is missing") from None


def _learned(snapshot: Mapping[str, Any]) -> Learned:
    if "taps.L" not in snapshot:
        kept = {"integral": "integral", "disturbance": "estimate"}
        learned = {name: snapshot[key] for name, key in kept.items() if key in snapshot}
        return learned | under("learner.", snapshot)
    learned = {name: snapshot[key] for name, key in _RENAMED.items()}
    decisions = snapshot["learners.ensemble.decisions"]
    if "supervisor.stiction.held" in snapshot:
        held = snapshot["supervisor.stiction.held"]
    else:  # format 1 took v away as the share of time with a held joint went from 0.05 to 0.2
        held = (snapshot["supervisor.stiction.share"] - 0.05) / 0.15
    trust = snapshot["supervisor.headroom.share"] * 0.6 ** snapshot["supervisor.ledger.strikes"]
    return learned | {
        "policies": decisions.reshape(len(decisions), -1, len(learned["covariance"])),
        "trust": np.asarray(trust * np.clip(1 - held, 0, 1)),
    }
