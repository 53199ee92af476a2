"""From an exploration's model to a design that can take over, built beside the control loop."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from scream_ros.config.description import Robot
from scream_ros.config.exploring import identified
from scream_ros.config.file import robot_from_mapping, write_robot
from scream_ros.errors import ScreamError
from scream_ros.files import check_writable
from scream_ros.identification.model import Model
from scream_ros.runtime.design import Design


class Adoption:
    """Watches the design's exploration, if it has one.

    Attributes:
        rejection: Why a model that passed validation is not used.
        fault: Why its robot file could not be written.
    """

    def __init__(self, design: Design, log: Any) -> None:
        self._design, self._log = design, log
        self._builder = ThreadPoolExecutor(1)
        self._future: Future[Design] | None = None
        self._done = design.law.explorer is None
        self.rejection: str | None = None
        self.fault: str | None = None
        if design.law.explorer and design.robot.exploration:
            check_writable("exploration.save_to", design.robot.exploration.save_to)

    def ready(self) -> Design | None:
        """Ask now and then. Gives the new design once, when it has been built."""
        robot, _, law, _ = self._design
        if self._done or not (law.explorer and law.explorer.model):
            return None
        if not self._future:
            self._future = self._builder.submit(_build, robot, law.explorer.model)
        if not self._future.done():
            return None
        self._done = True
        try:
            design = self._future.result()
        except ScreamError as error:  # such as an equilibrium outside the envelope
            self.rejection = f"model rejected, staying on the given gain: {error}"
            return None
        self._log.info(law.explorer.message)
        self._log.info(f"writing the identified robot file to {design.robot.path}")
        self._builder.submit(self._write, design.robot, law.explorer.message)
        return design

    def close(self) -> None:
        self._builder.shutdown()

    def _write(self, robot: Robot, comment: str) -> None:
        try:
            write_robot(Path(robot.path or ""), robot.document, comment)
        except OSError as error:
            self.fault = f"cannot write {robot.path}: {error.strerror}"
            self._log.error(self.fault)


def _build(robot: Robot, model: Model) -> Design:
    path, document = identified(robot, model)
    return Design.of(robot_from_mapping(document, True, path, robot.overrides))
