"""Files that the running node writes. The disk is left to a thread, so the loop never waits."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.config.file import write_robot
from scream_ros.errors import ScreamError
from scream_ros.runtime.learned import learned_arrays, restore_learned, write_learned
from scream_ros.runtime.pilot import Pilot


def check_writable(key: str, path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ScreamError(f"{key}: cannot write in {folder}")


class Keeper:
    def __init__(self, pilot: Pilot, log: Any) -> None:
        self._pilot, self._log = pilot, log
        self._writer = ThreadPoolExecutor(1)
        self._saved = math.inf
        self.fault: str | None = None
        self.unsaved = False

    def restore(self) -> None:
        pilot = self._pilot
        path = pilot.robot.learned_state
        if pilot.explorer and pilot.robot.exploration:
            check_writable("exploration.save_to", pilot.robot.exploration.save_to)
        elif path and pilot.controller:
            check_writable("controller.learned_state", path)
            if path.exists():
                restore_learned(
                    path, pilot.robot, pilot.controller, pilot.algorithm, pilot.allocator
                )
                self._log.info(f"restored the learned state from {path}")

    def save_if_due(self, now: float) -> None:
        self._saved = min(self._saved, now)
        if self.unsaved and now - self._saved > self._pilot.robot.save_every:
            self._saved = now
            self.save()

    def save(self) -> Path | None:
        """Start saving the learned state, if the robot has a file for it."""
        pilot = self._pilot
        path, self.unsaved = pilot.robot.learned_state, False
        if not path or not pilot.controller or pilot.explorer:
            return None
        arrays = learned_arrays(pilot.robot, pilot.controller, pilot.algorithm, pilot.allocator)

        def write() -> None:
            if not all(
                np.isfinite(a).all() for key, a in arrays.items() if key.startswith("learned.")
            ):
                raise ScreamError("the state is not finite")
            write_learned(path, arrays)

        self._write(path, write)
        return path

    def save_model(self, path: Path, document: dict[str, Any], comment: str) -> None:
        self._log.info(f"writing the identified robot file to {path}")
        self._write(path, lambda: write_robot(path, document, comment))

    def _write(self, path: Path, write: Callable[[], None]) -> None:
        def report(future: Future[None]) -> None:
            error = future.exception()
            self.fault = f"cannot write {path}: {error}" if error else None
            if self.fault:
                self._log.error(self.fault)

        self._writer.submit(write).add_done_callback(report)

    def close(self) -> None:
        if self.unsaved:
            self.save()
        self._writer.shutdown()
