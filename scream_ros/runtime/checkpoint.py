"""What a recorded run began with. Only the release that wrote it need read it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from scream_ros.runtime.machine import Runtime
from scream_ros.stateful import Snapshot, prefixed, under


def _parts(runtime: Runtime) -> dict[str, Any]:
    parts = {
        "controller.": runtime.design.law.learner,
        "wear.": runtime.commands.actuators.allocator,
    }
    return {prefix: part for prefix, part in parts.items() if part}


def checkpoint(runtime: Runtime) -> Snapshot:
    """All that stored data has changed in a runtime that has handled no event yet."""
    snapshot: Snapshot = {}
    for prefix, part in _parts(runtime).items():
        snapshot |= prefixed(prefix, part.snapshot())
    return snapshot


def resume_from(runtime: Runtime, snapshot: Mapping[str, Any]) -> None:
    for prefix, part in _parts(runtime).items():
        part.restore(under(prefix, snapshot))
