"""From a sample to the actuators' command, with no ROS and no clock: a recording repeats it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.config.exploring import make_explorer
from scream_ros.config.file import robot_from_mapping
from scream_ros.control.controller import Controller
from scream_ros.errors import ScreamError
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.handover import Handover
from scream_ros.runtime.learned import prefixed, under
from scream_ros.runtime.senses import Senses
from scream_ros.stateful import Snapshot

_SATURATION_MEMORY = 500  # steps


class Pilot:
    """Changes only through `act`, `learn`, `apply` and `restore`. Commands are the robot's own."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self.algorithm = robot, robot.algorithm
        self.senses = Senses(robot)
        self.controller: Controller | None = robot.make_controller() if robot.model else None
        self.explorer: Explorer | None = None
        self.allocator = robot.make_allocator()
        self.u = np.zeros(robot.inputs)  # the command in force, less the holding command
        self.saturation = 0.0  # the share of recent commands that stood at a limit
        self._handover: Handover | None = None
        self._row: Sequence[float] = ()
        self._command = np.zeros(0)

    @property
    def _law(self) -> Explorer | Controller:
        law = self.explorer or self.controller
        if law is None:
            raise ScreamError("model: is missing, and no exploration was asked for")
        return law

    def step(self, row: Sequence[float] | Array) -> Array:
        command = self.act(list(row))
        self.learn()
        return command

    def act(self, row: Sequence[float]) -> Array:
        """The quick half. Raises OutsideEnvelope in place of a command."""
        senses, robot = self.senses, self.robot
        senses.read(row)
        senses.check_envelope()
        if senses.periods != 1:
            self._law.gap(senses.periods - 1 if senses.periods else None)
        if self.explorer:
            u = self.explorer.act(senses.x, senses.setpoint)
        else:
            assert self.controller
            u = self.controller.act(senses.x, senses.setpoint, senses.effort)
            if self._handover:
                u = self.controller.limits.clip(self._handover.blend(u), self.u)
        command = u
        if senses.shifted:  # the sum may round past a limit
            command = np.minimum(np.maximum(u + robot.u0, robot.u_min), robot.u_max)
        if not math.isfinite(sum(command.tolist())):
            raise ArithmeticError(f"the command is {command.tolist()}")
        self.u, self._row = u, row
        self._command = self.allocator.allocate(command) if self.allocator else command
        return self._command

    def learn(self) -> None:
        """The slow half, once after each `act`."""
        if self.explorer:
            self.explorer.learn()
        elif self.controller:
            self.controller.learn(self.u if self._handover else None)
            if self._handover and self._handover.done:
                self._handover = None
        self.senses.observer.advance(self.u)
        robot, command = self.robot, self.u + self.robot.u0
        room = np.minimum(robot.u_max - command, command - robot.u_min)
        self.saturation += (bool((room < 1e-12).any()) - self.saturation) / _SATURATION_MEMORY
        if self.allocator:
            layout = self.senses.layout
            rates, efforts = self._row[layout.rates], self._row[layout.effort]
            if rates and math.isfinite(sum(rates)):
                self.allocator.set_rates(rates)
            measured = efforts and math.isfinite(sum(efforts))
            self.allocator.record(efforts if measured else self._command)

    def apply(self, name: str, value: Any = None) -> None:
        """Make a change between steps. Values are plain data, so that they can be recorded.

        | name | value | |
        |---|---|---|
        | algorithm | its name | start again with that controller |
        | explore | | explore instead of controlling |
        | model | a file's `path`, its content `robot` | hand over to that robot's controller |
        | lapse | | samples are passing unseen |
        | resume | each actuator's command | this has been in force meanwhile |
        | frozen, authority | the setting | |
        | forget | | forget what was learned |

        Other names are notes in the record, and change nothing.
        """
        if name == "algorithm":
            self.algorithm = value
            self.controller = self.robot.make_controller(value) if self.robot.model else None
        elif name == "explore":
            self.explorer = make_explorer(self.robot)
        elif name == "model":
            self._hand_over(robot_from_mapping(value["robot"], path=Path(value["path"])))
        elif name == "lapse":
            self.senses.lapsed = True
        elif name == "resume":
            self.u, self._handover = self.robot.to_inputs(np.array(value)) - self.robot.u0, None
            self._law.gap(applied=self.u)
        elif self.controller and name in ("frozen", "authority"):
            setattr(self.controller, name, value)
        elif self.controller and name == "forget":
            self.controller.reset()

    def _hand_over(self, robot: Robot) -> None:
        senses, controller = Senses(robot), robot.make_controller(self.algorithm)  # may refuse
        self.close()
        self.u = self.u + self.robot.u0 - robot.u0
        senses.observer.carry_on(self.senses.x + self.robot.x0 - robot.x0, self.u)
        controller.gap(applied=self.u)
        self.robot, self.senses, self.controller, self.explorer = robot, senses, controller, None
        self._handover = Handover(self.u, robot.dt)

    def _parts(self) -> dict[str, Any]:
        parts = {"senses.": self.senses, "controller.": self.controller, "wear.": self.allocator}
        return {prefix: part for prefix, part in parts.items() if part}

    def snapshot(self) -> Snapshot:
        """All that changes from step to step, but for an exploration, which its seed repeats."""
        return {"u": self.u.copy(), **prefixed(self._parts())}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        for prefix, part in self._parts().items():
            part.restore(under(prefix, snapshot))
        self.u = np.array(snapshot["u"])

    def warm_up(self) -> None:
        """Run every code path of a step once, so that the first real step is as quick as any."""
        if self.controller:
            saved, row = self.snapshot(), [1.0] + [math.nan] * (self.senses.layout.size - 1)
            row[self.senses.layout.state] = self.robot.x0.tolist()
            for _ in range(3):
                self.step(row)
            self.restore(saved)

    def close(self) -> None:
        if self.explorer:
            self.explorer.close()
