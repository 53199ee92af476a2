"""The log's account of the runtime's changes of mode."""

from __future__ import annotations

from typing import Any

from scream_ros.runtime.machine import Runtime
from scream_ros.runtime.modes import Mode


class Narrator:
    def __init__(self, log: Any, runtime: Runtime) -> None:
        self._log, self._runtime = log, runtime
        self._mode, self._fault, self._comparison = runtime.mode, runtime.fault, runtime.comparison
        self._interrupted = False

    def follow(self) -> None:
        """Say what the last event has changed."""
        runtime, log, before = self._runtime, self._log, self._mode
        mode = runtime.mode
        if mode is before and runtime.fault == self._fault:
            return
        if self._comparison and self._comparison.steps and not runtime.comparison:
            log.info(f"shadow mode ends: {self._comparison.verdict()}")
        if before is Mode.STANDBY and mode.armed:
            log.info("armed: the other controller has stopped")
        elif before is Mode.STANDBY and mode is Mode.SHADOW:
            log.warning("no longer standing by to take over")
        starting = before is Mode.WAITING and mode is Mode.PASSING  # a state is usually on its way
        if runtime.gave_way:
            log.error(f"{runtime.others.name} is commanding the robot: going to shadow mode")
        elif runtime.idle:
            log.info(f"sending the safe command: {runtime.reason}")
        elif mode is Mode.STOPPED:
            log.warning(f"sending the safe command: {runtime.reason}")
        elif mode is Mode.PASSING and runtime.engaged and not starting:
            log.warning(f"passing the reference through unchanged: {runtime.reason}")
        elif mode is Mode.PASSING and not runtime.engaged:
            log.info("passing the reference through unchanged")
        elif mode is Mode.BRAKING:
            log.warning(f"braking: {runtime.reason}")
        elif mode is Mode.WAITING and before.armed:
            log.warning(f"publishing nothing: {runtime.reason}")
        elif mode is Mode.RUNNING and self._interrupted:
            log.info("control resumes")
        self._interrupted = before.armed and runtime.engaged and mode is not Mode.RUNNING
        self._interrupted = self._interrupted and not starting
        self._mode, self._fault, self._comparison = mode, runtime.fault, runtime.comparison
