"""The configured controller: messages in, and either commands out or a shadow's verdict."""

from __future__ import annotations

import math
import time
from collections import deque
from functools import partial
from typing import Any

from scream_ros.config.exploring import identified
from scream_ros.errors import ScreamError
from scream_ros.identification.explorer import Explorer
from scream_ros.identification.model import Model
from scream_ros.identification.pipeline import Identification
from scream_ros.nodes.driver import Driver
from scream_ros.nodes.incumbent import Incumbent
from scream_ros.nodes.inputs import Inputs
from scream_ros.nodes.keeper import Keeper
from scream_ros.nodes.output import Heartbeat
from scream_ros.nodes.plots import Plots
from scream_ros.nodes.recording import Recording
from scream_ros.runtime.fields import Reader
from scream_ros.runtime.observer import POSITIONS
from scream_ros.runtime.pilot import Pilot
from scream_ros.runtime.sampler import Sampler
from scream_ros.runtime.shadow import Shadow


class Loop:
    """Idle at first. `drive` and `watch` choose a mode, and `idle` ends either."""

    def __init__(self, node: Any, pilot: Pilot) -> None:
        self.node, self.pilot, self.robot = node, pilot, pilot.robot
        self.sampler, self.inputs = Sampler(pilot.robot), Inputs(node)
        self.driver, self.heartbeat = Driver(node, pilot), Heartbeat(node)
        self.keeper, self.plots = Keeper(pilot, node.get_logger()), Plots(node, pilot)
        self.incumbent: Incumbent | None = None
        self.shadow: Shadow | None = None
        self.take_over_until = -math.inf
        self.simulated = False  # whether a /clock is in use, and has started
        self.samples = self.gaps = self.overruns = 0
        self.latencies: deque[float] = deque(maxlen=500)
        self.last_messages: dict[int, Any] = {}  # of each source, if it gave no sample
        # Where topics coincide, the rest of a message is read before its state causes a step.
        for name, channel in self.sampler.extras.items():
            self.inputs.add(name, channel, partial(self._on_extra, name), rare=name != "effort")
        if enable := self.robot.enable:
            self.inputs.add("enable", enable, partial(self._on_enable, Reader(enable)), rare=True)
        for index, source in enumerate(self.robot.sources):
            self.inputs.add("state", source, partial(self._on_state, index))

    def listen(self, record: str | None) -> None:
        if record:
            self.driver.recording = Recording(record, self.pilot, self.node.get_clock())
            self.driver.recording.event("algorithm", self.pilot.algorithm)
            if self.pilot.explorer:
                self.driver.recording.event("explore")
        self.inputs.subscribe(self.driver.recording.hold if self.driver.recording else None)

    @property
    def mode(self) -> str:
        return "controlling" if self.driver.engaged else "shadow" if self.incumbent else "inactive"

    def now(self) -> float:
        """Arrival time, for messages without a stamp."""
        return self.node.get_clock().now().nanoseconds / 1e9 if self.simulated else time.monotonic()

    def drive(self) -> None:
        self._engage()
        self._leave_shadow()

    def _engage(self) -> None:
        in_force = self.incumbent.command if self.incumbent else None
        if self.shadow:
            self.shadow.answer(in_force)
        self.driver.engage(None if in_force is None else in_force.tolist())

    def watch(self) -> None:
        self.idle()
        self.incumbent = Incumbent(self.node, self.robot, self.now, self.driver.recording)
        if self.pilot.controller:
            twin = self.pilot.robot.make_controller(self.pilot.algorithm)
            twin.restore(self.pilot.controller.snapshot())
            self.shadow = Shadow(self.pilot.senses, twin)

    def idle(self) -> None:
        self.driver.release()
        self._leave_shadow()

    def _leave_shadow(self) -> None:
        self.beat()
        if self.shadow:
            self.node.get_logger().info(f"shadow mode ends: {self.shadow.verdict()}")
        if self.incumbent:
            self.incumbent.close()
        self.incumbent, self.shadow, self.take_over_until = None, None, -math.inf

    def tick(self, now: float) -> None:
        if self.driver.engaged:
            self.driver.watch(now)
        self.beat()
        self.keeper.save_if_due(now)
        if self.driver.recording:
            self.driver.recording.flush()

    def beat(self) -> None:
        self.heartbeat.beat(self.driver.safe if self.driver.engaged else None)

    def _on_state(self, source: int, message: Any) -> None:
        start, sampler, driver = time.monotonic(), self.sampler, self.driver
        if not sampler.state(source, message, self.now() if self.simulated else start):
            return self._on_no_sample(source, message)
        if self.incumbent and start < self.take_over_until and self.incumbent.just_stopped():
            self._engage()
        if not driver.engaged:
            self._on_idle_sample()
        elif driver.step(sampler.row, start):
            self.latencies.append(driver.published - start)
            self.keeper.unsaved = True
            explorer = self.pilot.explorer
            self.plots.note(self.pilot.u, None if explorer else self.pilot.controller)
            if explorer and explorer.model:
                self._adopt(explorer, explorer.model)
        if self.incumbent and driver.engaged:  # the first command could not wait for this
            self._leave_shadow()
            self.node.get_logger().info("armed: the other controller has stopped")
        self.samples += 1
        self.gaps += sampler.row[0] != 1 and self.samples > 1
        self.overruns += time.monotonic() - start > self.robot.dt
        if driver.recording:
            driver.recording.flush()

    def _adopt(self, explorer: Explorer, model: Model) -> None:
        path, document = identified(self.pilot.robot, model)
        try:
            if self.pilot.senses.observer.mode == POSITIONS:
                # Their lag is a state that the model lacks, and that validation does not see.
                raise ScreamError(
                    "velocities were estimated; measure them, or use scream-ros model"
                )
            self.driver.apply("model", {"path": str(path), "robot": document})
        except ScreamError as error:  # such as an equilibrium outside the envelope
            explorer.result = Identification(False, str(error))
        else:
            self.node.apply_settings()
            self.node.get_logger().info(explorer.message)
            self.keeper.save_model(path, document, explorer.message)
        self.driver.guard.last = time.monotonic()  # building it was no silence of the robot's

    def _on_no_sample(self, source: int, message: Any) -> None:
        self.last_messages[source] = message
        if self.sampler.bad > 1 and self.driver.engaged:
            self.driver.guard.paused = "the state is not finite"
            self.driver.halt()

    def _on_idle_sample(self) -> None:
        if not (self.shadow and self.incumbent and self.driver.guard.enabled):
            self.pilot.senses.lapsed = True
            return
        try:
            self.shadow.watch(self.sampler.row, self.incumbent.in_force())
        except ScreamError:  # a reading too absurd to simulate
            self.pilot.senses.lapsed = True
        self.plots.note(self.shadow.u, self.shadow.controller, self.shadow.saving)

    def _on_extra(self, name: str, message: Any) -> None:
        if not self.sampler.extra(name, message, self.now()) and name != "effort":
            text = f"ignoring a {name} message with missing or unusable values"
            self.node.get_logger().warning(text, throttle_duration_sec=5)

    def _on_enable(self, reader: Reader, message: Any) -> None:
        value, guard = float(reader.vector(message)[0]), self.driver.guard
        was = guard.enabled
        guard.enabled = math.isfinite(value) and bool(value) != self.robot.enable_inverted
        if was and not guard.enabled and self.driver.engaged:
            self.driver.halt()

    def close(self) -> None:
        self.keeper.close()
        self.pilot.close()
        if self.driver.recording:
            self.driver.recording.close()
