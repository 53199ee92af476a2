"""Reading the snapshots of Scream.Control that earlier releases stored."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scream_ros.stateful import Snapshot

# Version 2 added these. Zero means "nothing seen yet" in each.
_ADDED = (
    "supervisor.allowance.sudden", "supervisor.furthest", "supervisor.stiction.level",
    "supervisor.stiction.spells", "supervisor.stiction.suspects", "recovery.left",
    "recovery.yielded", "recovery.usual",
)  # fmt: skip


def upgraded(snapshot: Mapping[str, NDArray[Any]], like: Snapshot) -> Mapping[str, NDArray[Any]]:
    """Return the snapshot in today's format. `like` is one of today's, for its shapes."""
    if not {"supervisor.peak", "supervisor.stiction.share"} <= snapshot.keys():
        return snapshot
    # Version 1 took v away as the share of time with a held joint went from 0.05 to 0.2.
    held = np.clip((snapshot["supervisor.stiction.share"] - 0.05) / 0.15, 0.0, 1.5)
    return {
        **snapshot,
        **{key: np.zeros_like(like[key]) for key in _ADDED},
        "supervisor.allowance.peak": snapshot["supervisor.peak"],
        "supervisor.stiction.held": np.asarray(held),
    }
