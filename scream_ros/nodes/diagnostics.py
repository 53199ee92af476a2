"""/diagnostics, and the same news in the log when it changes."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from scream_ros.control.margins import delay_margin
from scream_ros.nodes import graph
from scream_ros.nodes.loop import Loop

PERIOD = 1.0  # seconds
PATIENCE = 3  # reports before a warning is logged, which leaves time for discovery
HUSH = 300  # reports before the same warning is logged again
NEWS_EVERY = 5  # reports between the log's lines on exploration and shadow mode


class Diagnostics:
    def __init__(self, node: Any, loop: Loop) -> None:
        self._node, self._loop = node, loop
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._time, self._clock = time.monotonic(), -1
        self._samples = self._overruns = self._gaps = self._reports = 0
        self._ages: dict[str, int] = {}  # of each warning, in reports
        self._hushed: dict[str, int] = {}
        self._margin, self._margin_of = math.inf, loop.pilot.robot
        self._find_margin()
        self._news, self._source = "", loop.pilot.senses.observer.description

    def _find_margin(self) -> None:
        """The delay margin, in steps, of the robot that the pilot has now."""
        pilot = self._loop.pilot
        if pilot.controller:
            self._margin = delay_margin(pilot.controller.feedback)

    def report_if_due(self, now: float) -> None:
        if now - self._time < PERIOD:
            return
        node, loop = self._node, self._loop
        loop.inputs.strengthen()
        if loop.pilot.robot is not self._margin_of:  # a new model; this takes several periods
            self._margin_of = loop.pilot.robot
            threading.Thread(target=self._find_margin).start()
        stamp = node.get_clock().now()
        halted = loop.driver.guard.reason if loop.driver.engaged else None
        warnings = [text for text in self._warnings(stamp.nanoseconds) if text]
        values = self._values((loop.samples - self._samples) / (now - self._time))
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR
            if halted
            else DiagnosticStatus.WARN
            if warnings
            else DiagnosticStatus.OK,
            name=f"scream_ros: {node.get_namespace().rstrip('/')}/{node.get_name()}",
            message="; ".join([f"safe command: {halted}" if halted else values["mode"], *warnings]),
            hardware_id=node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = stamp.to_msg()
        self._publisher.publish(message)
        self._log(warnings, values)
        self._time, self._clock = now, stamp.nanoseconds
        self._samples, self._overruns, self._gaps = loop.samples, loop.overruns, loop.gaps

    def _values(self, rate: float) -> dict[str, Any]:
        loop, pilot = self._loop, self._loop.pilot
        latencies = 1e3 * np.array(loop.latencies or [np.nan])
        values: dict[str, Any] = {
            "mode": "controlling"
            if loop.driver.engaged
            else "shadow"
            if loop.incumbent
            else "inactive",
            "rate (Hz)": f"{rate:.1f}",
            "latency, median (ms)": f"{np.median(latencies):.3f}",
            "latency, worst (ms)": f"{latencies.max():.3f}",
            "samples": loop.samples,
            "overruns": loop.overruns,
            "gaps": loop.gaps,
            "bad samples": loop.sampler.skipped,
            "time from": "stamps" if loop.sampler.stamped else "arrival",
            "state from": pilot.senses.observer.description,
            "saturation": f"{pilot.saturation:.1%}",
            "cost": f"{loop.plots.cost:.4g}",
        }
        controller = loop.shadow.controller if loop.shadow else pilot.controller
        if pilot.explorer:
            values["exploration"] = pilot.explorer.message
        elif controller:
            status = controller.status()
            values["supervisor"], values["fade"] = status.reason, f"{status.fade:.2f}"
            values["model fit"] = f"{status.model_fit:.3f}"
            values["delay (s)"] = f"{status.delay * loop.robot.dt:.4g}"
            values["delay margin (s)"] = f"{self._margin * loop.robot.dt:.4g}"
            values["frozen"], values["authority"] = controller.frozen, controller.authority
        if loop.shadow:
            values["shadow"] = loop.shadow.verdict()
        return values

    def _warnings(self, clock: int) -> Iterator[str | None]:
        node, loop = self._node, self._loop
        robot, samples = loop.robot, loop.samples - self._samples
        if node.get_parameter("use_sim_time").value and not clock:
            yield "use_sim_time is set but nothing has come on /clock, so nothing is learned"
        elif clock == self._clock:
            yield "/clock stands still: the simulator is paused"
        if not samples:
            yield self._silence()
        elif loop.sampler.pacer.period > 1.2 * robot.dt and loop.gaps - self._gaps > samples / 10:
            yield f"states come more slowly than dt, {robot.dt:g} s, which hinders learning"
        for channel in filter(None, [robot.enable, robot.effort]):
            yield graph.input_fault(node, channel)
        if loop.pilot.controller and not loop.pilot.explorer:
            undeclared = loop.pilot.controller.status().delay - loop.pilot.robot.delay
            if undeclared > self._margin / 2:
                yield "the delay found takes over half of the margin: declare it as `delay`"
        if loop.overruns > self._overruns:
            yield "steps are taking longer than dt"
        if loop.driver.engaged:
            yield graph.output_fault(node, robot.command)
            if rivals := graph.rivals(node, robot.command):
                yield f"{', '.join(rivals)} can also publish commands"
        elif loop.incumbent and loop.incumbent.command is None:
            yield (
                graph.input_fault(node, robot.command)
                if graph.rivals(node, robot.command)
                else None
            )
            yield "no other controller's command has come, so there is nothing to compare with"
        if loop.pilot.explorer and loop.pilot.explorer.phase == "rejected":
            yield loop.pilot.explorer.message
        yield loop.keeper.fault
        if loop.driver.recording and loop.driver.recording.recorder.fault:
            yield f"recording has stopped: {loop.driver.recording.recorder.fault}"

    def _silence(self) -> str:
        loop = self._loop
        for index, source in enumerate(loop.robot.sources):
            if fault := graph.input_fault(self._node, source):
                return fault
            wanted = {joint[0] for joint in map(source.joint, source.fields) if joint}
            seen = list(getattr(loop.last_messages.get(index), "name", wanted)) if wanted else []
            if wanted and not loop.samples and not wanted & set(seen):
                return f"{source.topic} names the joints {seen[:20]}, not {sorted(wanted)}"
        if loop.sampler.bad:
            return "the state has missing or non-finite values"
        if absent := loop.sampler.absent(loop.now()):
            return f"no message gives {', '.join(absent)}"
        if loop.sampler.pacer.repeats:
            return "states arrive, but their time stands still"
        topics = ", ".join(self._node.resolve_topic_name(s.topic) for s in loop.robot.sources)
        return f"no state arrives on {topics}, though its publisher's type and QoS fit"

    def _log(self, warnings: list[str], values: dict[str, Any]) -> None:
        log = self._node.get_logger()
        self._ages = {text: self._ages.get(text, 0) + 1 for text in warnings}
        for text, age in self._ages.items():
            if age == PATIENCE and text not in self._hushed:
                self._hushed[text] = self._reports + HUSH
                log.warning(text)
        self._reports += 1
        self._hushed = {text: end for text, end in self._hushed.items() if end > self._reports}
        news = values.get("exploration") or values.get("shadow", "")
        if news and news != self._news and news not in warnings and not self._reports % NEWS_EVERY:
            self._news = news
            log.info(news)
        if values["state from"] != self._source:
            self._source = values["state from"]
            log.info(f"the state is from {self._source}")
