"""/diagnostics, and the same news in the log when it changes."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from scream_ros.models.margins import delay_margin
from scream_ros.nodes import symptoms
from scream_ros.nodes.adoption import Adoption
from scream_ros.nodes.keeper import Keeper
from scream_ros.nodes.wiring import Wiring
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.trial import Trial
from scream_ros.runtime.trim_law import RobotTrim

PERIOD = 1.0  # seconds
PATIENCE = 3  # reports before a warning is logged, which leaves time for discovery
HUSH = 300  # reports before the same warning is logged again
NEWS_EVERY = 5  # reports between the log's lines on exploration and shadow mode
FALLBACKS = {Mode.STOPPED: "safe command", Mode.BRAKING: "braking", Mode.PASSING: "passing through"}


class Diagnostics:
    def __init__(
        self, wiring: Wiring, keeper: Keeper, adoption: Adoption, wants_watchdog: bool
    ) -> None:
        self._node, self._wiring, self._runtime = wiring.node, wiring, wiring.runtime
        self._keeper, self._adoption, self._wants_watchdog = keeper, adoption, wants_watchdog
        self._publisher = self._node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._time, self._clock = time.monotonic(), -1
        self._samples = self._overruns = self._late = self._reports = 0
        self._stages: Iterator[None] = iter(())
        self._ages: dict[str, int] = {}  # of each warning, in reports
        self._hushed: dict[str, int] = {}
        self._margin, self._design = math.inf, self._runtime.design
        self._news, self._source = "", self._design.estimator.observer.description
        self._logged_trial: Trial | None = None
        self._find_margin()

    def tick(self, now: float) -> None:
        """Take a report one stage further: a whole one would cost a fast loop a deadline."""
        discovered = self._reports or self._runtime.listened
        if next(self._stages, True) and now - self._time >= PERIOD and discovered:
            self._stages = self._report()

    def _find_margin(self) -> None:
        if controller := self._design.law.controller:
            self._margin = delay_margin(controller.feedback)

    def _report(self) -> Iterator[None]:
        node, wiring, runtime = self._node, self._wiring, self._runtime
        wiring.inputs.strengthen()
        wiring.look_for_publishers()
        if runtime.design is not self._design:  # a new model; this takes several periods
            self._design = runtime.design
            threading.Thread(target=self._find_margin).start()
        findings = [*symptoms.of_commands(wiring, self._wants_watchdog)]
        yield
        now, stamp = time.monotonic(), node.get_clock().now()
        silent, late = wiring.samples == self._samples, runtime.late > self._late
        findings += symptoms.of_inputs(wiring, silent, late)
        findings += [*symptoms.of_learning(wiring, self._margin), *self._of_time(stamp.nanoseconds)]
        findings += [self._keeper.fault, self._adoption.fault, self._adoption.rejection]
        warnings = [text for text in findings if text]
        values = self._values((wiring.samples - self._samples) / (now - self._time))
        level, summary = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK, runtime.group
        if fallback := FALLBACKS.get(runtime.mode):
            summary = f"{fallback}: {runtime.reason}"
            if runtime.idle:  # planners fall silent between goals
                level = DiagnosticStatus.WARN
            elif runtime.engaged or runtime.mode is not Mode.PASSING:
                level = DiagnosticStatus.ERROR
        self._time, self._clock = now, stamp.nanoseconds
        self._samples, self._overruns, self._late = wiring.samples, wiring.overruns, runtime.late
        yield
        self._log(warnings, values)
        status = DiagnosticStatus(
            level=level,
            name=f"scream_ros: {node.get_namespace().rstrip('/')}/{node.get_name()}",
            message="; ".join([summary, *warnings]),
            hardware_id=node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = stamp.to_msg()
        self._publisher.publish(message)

    def _of_time(self, clock: int) -> Iterator[str]:
        if self._node.get_parameter("use_sim_time").value and not clock:
            yield "use_sim_time is set but nothing has come on /clock, so nothing is learned"
        elif clock == self._clock:
            yield "/clock stands still: the simulator is paused"
        if self._wiring.overruns > self._overruns:
            yield "steps are taking longer than dt"

    def _values(self, rate: float) -> dict[str, Any]:
        wiring, runtime = self._wiring, self._runtime
        robot, estimator, law, _ = runtime.design
        latencies = sorted(wiring.latencies) or [math.nan]
        values: dict[str, Any] = {
            "mode": runtime.group,
            "activity": runtime.mode.value,
            "watchdog": "guarding" if runtime.guarded else "none",
            "rate (Hz)": f"{rate:.1f}",
            "latency, median (ms)": f"{1e3 * latencies[len(latencies) // 2]:.3f}",
            "latency, worst (ms)": f"{1e3 * latencies[-1]:.3f}",
            "samples": wiring.samples,
            "overruns": wiring.overruns,
            "gaps": wiring.gaps,
            "bad samples": wiring.sampler.skipped,
            "late samples": runtime.late,
            "time from": "stamps" if wiring.sampler.stamped else "arrival",
            "state from": estimator.observer.description,
            "saturation": f"{runtime.commands.actuators.saturation:.1%}",
            "cost": f"{wiring.plots.cost:.4g}",
        }
        if law.explorer:
            values["exploration"] = self._adoption.rejection or law.explorer.message
        elif controller := (runtime.comparison or law).controller:
            status = controller.status(robot.names)
            values["supervisor"], values["fade"] = status.reason, f"{status.fade:.2f}"
            values["model fit"] = f"{status.model_fit:.3f}"
            values["delay (s)"] = f"{status.delay * robot.dt:.4g}"
            values["delay margin (s)"] = f"{self._margin * robot.dt:.4g}"
            values["frozen"], values["authority"] = controller.frozen, controller.authority
        elif law.trim:
            values |= self._of_trim(law.trim)
        if runtime.comparison:
            values["shadow"] = runtime.comparison.verdict()
        if trial := runtime.tuning.trial:
            values["trial"] = trial.verdict(robot.names)
        return values

    def _of_trim(self, trim: RobotTrim) -> dict[str, Any]:
        names, running = trim.robot.names, self._runtime.mode is Mode.RUNNING
        status = trim.status(names)
        values = {
            "supervisor": status.reason if running else self._runtime.reason or "not armed",
            "fade": f"{status.fade * running:.2f}",
            "delay (s)": f"{status.delay * trim.dt:.4g}",
            "frozen": trim.frozen,
            "authority": trim.authority,
        }
        if running:
            for name, reason, error, plain in zip(
                names, status.reasons, status.error, status.untrimmed
            ):
                values[f"axis {name}"] = (
                    f"{reason}; RMS error {error:.3g}, without trim {plain:.3g}"
                )
        return values

    def _log(self, warnings: list[str], values: dict[str, Any]) -> None:
        log = self._node.get_logger()
        self._reports += 1
        self._hushed = {text: end for text, end in self._hushed.items() if end > self._reports}
        self._ages = {text: self._ages.get(text, 0) + 1 for text in warnings}
        for text, age in self._ages.items():
            if age == PATIENCE and text not in self._hushed:
                self._hushed[text] = self._reports + HUSH
                log.warning(text)
        news = values.get("exploration") or values.get("shadow", "")
        if self._runtime.trim and self._runtime.mode is Mode.RUNNING:
            news = f"trim: {values['supervisor']}"
        if news and news != self._news and news not in warnings and not self._reports % NEWS_EVERY:
            self._news = news
            log.info(news)
        trial = self._runtime.tuning.trial
        if trial and trial.over and trial is not self._logged_trial:
            self._logged_trial = trial
            log.info(f"trial: {trial.verdict(self._design.robot.names)}")
        if values["state from"] != self._source:
            self._source = values["state from"]
            log.info(f"the state is from {self._source}")
