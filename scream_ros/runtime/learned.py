"""The file that keeps what was learned, and the actuators' wear, from run to run."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.config.description import Robot
from scream_ros.control.controller import Controller
from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically
from scream_ros.sharing import Allocator
from scream_ros.stateful import Snapshot

VERSION = 2
_MOST_BYTES = 2**30


def prefixed(parts: Mapping[str, Any]) -> Snapshot:
    """The snapshots of several objects as one, each under its prefix."""
    return {
        prefix + key: value
        for prefix, part in parts.items()
        if part is not None
        for key, value in part.snapshot().items()
    }


def under(prefix: str, snapshot: Mapping[str, Any]) -> Snapshot:
    return {key[len(prefix) :]: snapshot[key] for key in snapshot if key.startswith(prefix)}


def _made_for(robot: Robot, controller: Controller) -> dict[str, Any]:
    """All that a learned state depends on, by its key in the robot file."""
    return {
        "dt": robot.dt,
        "model.A": robot.system.A,
        "model.B": robot.system.B,
        "cost.Q": robot.Q,
        "cost.R": robot.R,
        "controller.K": controller.K,
        "delay": robot.delay,
        "operating_point.state": robot.x0,
        "operating_point.command": robot.u0,
    }


def learned_arrays(
    robot: Robot,
    controller: Controller,
    algorithm: str = "scream",
    allocator: Allocator | None = None,
) -> Snapshot:
    """A copy of what the file holds, which another thread may write."""
    heading = {f"for.{key}": np.array(value) for key, value in _made_for(robot, controller).items()}
    heading |= {"version": np.array(VERSION), "algorithm": np.array(algorithm)}
    return heading | prefixed({"learned.": controller, "wear.": allocator})


def write_learned(path: Path | str, arrays: Mapping[str, Any]) -> None:
    archive = io.BytesIO()
    np.savez_compressed(archive, **arrays)
    write_atomically(path, archive.getvalue())


def save_learned(
    path: Path | str, robot: Robot, controller: Controller, algorithm: str = "scream"
) -> None:
    write_learned(path, learned_arrays(robot, controller, algorithm))


def restore_learned(
    path: Path,
    robot: Robot,
    controller: Controller,
    algorithm: str = "scream",
    allocator: Allocator | None = None,
) -> None:
    """Continue from a file. One that is damaged or made for another robot is refused."""
    try:
        arrays = _read(path)
        if not arrays["version"] <= VERSION:
            raise ScreamError("was written by a newer scream_ros")
        if str(arrays["algorithm"]) != algorithm:
            raise ScreamError(f"was learned by {arrays['algorithm']}, not {algorithm}")
        for key, value in _made_for(robot, controller).items():
            saved = arrays[f"for.{key}"]
            # The gain is computed, and its last digits differ from one machine to the next.
            close = {"rtol": 1e-6, "atol": 1e-12 * np.abs(value).max()}
            if saved.shape != np.shape(value) or not np.allclose(saved, value, **close):
                raise ScreamError(f"was learned for another {key}")
        if allocator and (wear := under("wear.", arrays)):
            allocator.restore(wear)
        settings = controller.frozen, controller.authority
        controller.restore(under("learned.", arrays))
        controller.frozen, controller.authority = settings
        controller.gap()
    except ScreamError as error:
        raise ScreamError(f"{path}: {error}; move it away to start afresh") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ScreamError(f"{path}: is damaged, or is not a learned state; move it away") from error


def _read(path: Path) -> Snapshot:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise ScreamError("is too large to be a learned state")
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)
