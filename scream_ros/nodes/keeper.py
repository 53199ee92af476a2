"""Saving what was learned, and wear. The disk is left to a thread, so the loop never waits."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from scream_ros.errors import ScreamError
from scream_ros.files import check_writable
from scream_ros.runtime.machine import Runtime
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store


class Keeper:
    """Restores the runtime's stored data at once. Without `keeps_policy`, that is wear alone."""

    def __init__(self, runtime: Runtime, keeps_policy: bool, log: Any) -> None:
        self._runtime, self._keeps_policy, self._log = runtime, keeps_policy, log
        robot, controller = runtime.design.robot, runtime.design.law.learner
        self._store = Store(robot.learned_state) if robot.learned_state else None
        self._writer = ThreadPoolExecutor(1)
        self._time, self._changes = time.monotonic(), 0  # of the last save
        self.fault: str | None = None
        if self._store:
            check_writable("controller.learned_state", self._store.path)
            if runtime.commands.actuators.allocator:
                self._store.restore_wear(runtime.commands.actuators.allocator)
            if controller and keeps_policy:
                log.info(f"learning {self._store.restore_policy(robot, controller)}")

    def tick(self, now: float) -> None:
        if now - self._time > self._runtime.design.robot.save_every:
            self._time = now
            self._save_changes()

    def save(self) -> Future[str]:
        """Start saving. The result says where, or raises a ScreamError that says why not."""
        runtime, store = self._runtime, self._store
        controller, allocator = runtime.design.law.learner, runtime.commands.actuators.allocator
        keep = controller and self._keeps_policy
        if not (store and (keep or allocator)):
            raise ScreamError(
                "there is nothing to save, or no controller.learned_state to save it in"
            )
        policy = Policy.of(runtime.design.robot, controller) if controller and keep else None
        self._changes = runtime.changes
        return self._writer.submit(
            self._write, store, policy, allocator.worn() if allocator else {}
        )

    def close(self) -> None:
        self._save_changes()
        self._writer.shutdown()

    def _save_changes(self) -> None:
        if self.fault or self._changes != self._runtime.changes:
            with suppress(ScreamError):
                self.save()

    def _write(self, store: Store, policy: Policy | None, wear: dict[str, float]) -> str:
        path = store.path if policy else store.wear_path
        try:
            store.save(policy, wear)
        except (OSError, ScreamError) as error:
            self.fault = f"cannot save {path}: {getattr(error, 'strerror', None) or error}"
            self._log.error(self.fault)
            raise ScreamError(self.fault) from error
        self.fault = None
        return f"saved {path}"
