"""Who commands the robot, and from what state: one machine, driven by events alone.

It has no clock and no ROS, so the node, shadow mode and `replay --verify` all run this one. Each
event records a fact. `_due` then names the mode that the facts call for, and `_act` does what that
mode does. It promises that:

- every command comes from a fresh state, or is the safe one;
- the first command after a start continues from where the robot is;
- nothing is published while another controller publishes;
- the watchdogs are told of us before we command, and until the safe command has gone out.

In trim, the robot's only way to its reference leads through us. So the machine has the robot from
its activation on, and arming only engages the law. A command then comes from a fresh reference or
is the safe one, and the fallback from a fault or a lost state is to pass the reference through.
"""

from __future__ import annotations

import math
import re
from typing import Protocol, get_args

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.commands import Commands
from scream_ros.runtime.design import Design
from scream_ros.runtime.freshness import Freshness
from scream_ros.runtime.in_force import InForce
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.others import OVERDUE, QUIET, Others
from scream_ros.runtime.shadow import Comparison
from scream_ros.runtime.trim_commands import TrimCommands
from scream_ros.runtime.trim_law import nearest
from scream_ros.runtime.tuning import Tuning

TAKE_OVER_WITHIN = 30.0  # seconds
GIVE_WAY_AFTER = 2 * QUIET  # seconds: a controller that publishes for this long keeps the robot


class Port(Protocol):
    """All that the machine does to the world."""

    def command(self, values: list[float]) -> None: ...

    def claim(self, claim: events.Claim) -> None: ...

    def stop(self) -> None:
        """Call the robot's own stop."""


class Runtime:
    """Change it only through `handle`. `identity` sets it apart from every other controller.

    Attributes:
        engaged: Whether the law is to run: the node was armed, and has kept the robot since.
        trim: `commands` again, if the robot file describes trim.
        fault: What is latched until a `Reset`.
        gave_way: Whether we are in shadow mode because another controller has the robot.
        owes_stop: Whether the robot was released, and the safe command has yet to go out.
        changes: Rises whenever there is more to save.
        late: The number of samples that were too old to use.
    """

    def __init__(self, design: Design, port: Port, identity: str) -> None:
        robot, self._port, self.identity = design.robot, port, identity
        self.trim = TrimCommands(design) if robot.trim else None
        self.mode, self.commands = Mode.INACTIVE, self.trim or Commands(design)
        self.others = Others(identity, robot.dt)
        self.comparison: Comparison | None = None
        self.tuning = Tuning()
        self.fault: str | None = None
        self.engaged = self.gave_way = self.owes_stop = False
        self.changes = self.late = 0
        self._safety, self._enabled = robot.safety, robot.enable is None
        self._states, self._in_force = Freshness(robot.safety), InForce(robot.dt)
        self._sample: events.Sample | None = None  # one that waits for its answer
        self._now = self._listen_until = -math.inf
        self._deadline = math.inf  # of standing by, of waiting for a rival to stop, or of idling
        self._term = 0  # see Claim
        self._unanswered = 0  # samples since another controller's command
        self._commanded = False  # since the node was armed
        self._started = False  # whether a sample has been answered in this mode
        self._robot_stopped = self._fallback_failed = False
        # The handler of OtherCommand is `_on_other_command`, and so on.
        self._handlers = {
            kind: getattr(self, "_on" + re.sub("[A-Z]", r"_\g<0>", kind.__name__).lower())
            for kind in get_args(events.Event)
        }

    def handle(self, event: events.Event) -> str | None:
        """Take an event. An operator's request is answered in words, or refused by ScreamError."""
        silence, self._now = event.time - self._now, event.time
        if silence > 2 * self._safety.tick:
            self._wake(silence)
        answer: str | None = self._handlers[type(event)](event)
        if self.mode.armed:
            self._act(event)
        elif self.owes_stop and self.listened:
            self._stop()
            self.owes_stop = False
            self._claim()
        return answer

    @property
    def design(self) -> Design:
        return self.commands.design

    @property
    def listened(self) -> bool:
        """Whether another controller, if there were one, would have been heard by now."""
        return self._now >= self._listen_until

    @property
    def guarded(self) -> bool:
        return self.others.guarded(self._now)

    @property
    def group(self) -> str:
        return (
            "controlling"
            if self.engaged
            else "shadow"
            if self.mode is not Mode.INACTIVE
            else "inactive"
        )

    def error_and_cost(self) -> tuple[Array, float]:
        """Of the last step. Trim's cost is that of the error alone."""
        robot, estimator, _, _ = self.design
        (x, _, setpoint, _), u = estimator.last, self.commands.u
        if self.trim:
            setpoint = self.trim.reference.values
            x, u = nearest(x, setpoint, robot.wrap), 0 * u
        error = x if setpoint is None else x - setpoint
        return error, float(error.dot(robot.Q).dot(error) + u.dot(robot.R).dot(u))

    @property
    def idle(self) -> bool:
        """Whether trim has stopped the robot only for want of a reference."""
        stopped = self.mode is Mode.STOPPED and self._enabled and not self._fallback_failed
        return bool(self.trim and stopped)

    @property
    def reason(self) -> str | None:
        """Why the control law is not answering, although the node is armed."""
        if not self.mode.armed or self.mode is Mode.RUNNING:
            return None
        unreferenced = self.trim.reference.lacking(self._now) if self.trim else None
        if self.mode is Mode.WAITING:
            return self.hindrance or unreferenced or "no state has come yet"
        if self.idle:
            return unreferenced
        if self.fault:
            return f"{self.fault} (latched until reset)"
        if self.mode is Mode.PASSING and not self.engaged:
            return "not armed"
        return self._states.lacking(self._now) or "the enable topic does not allow motion"

    # Which mode the facts call for, once the node is armed.

    @property
    def hindrance(self) -> str | None:
        """Why we must not publish now. Once the robot is ours, a stray command is ridden out."""
        now, traffic = self._now, self.others.traffic
        if not (traffic.stopped(now) if self._term else traffic.quiet(now)):
            return f"{self.others.name} is publishing commands"
        if now < self._listen_until:
            return "listening for other controllers"
        if self.mode is Mode.WAITING and self.others.watchdog_commands(now):
            return "a watchdog is still sending the safe command"
        if not (self._term or self._commanded) and self.others.unheard(now):
            return "a watchdog is running, and does not hear this controller yet"
        return None

    def _due(self) -> Mode:
        lacking = self._states.lacking(self._now)
        if lacking and self._commanded and self.engaged:
            self.fault = self.fault or self._states.lost(self._now)
        # No command can be made without a state, or in trim, without a reference.
        needed = self.trim.reference.lacking(self._now) if self.trim else lacking
        if self.hindrance or not (self._commanded or ((self.trim or self._sample) and not needed)):
            return Mode.WAITING
        if needed:
            return Mode.STOPPED
        if self.engaged and self._enabled and not (lacking or self.fault):
            self.fault = self.design.estimator.outside_envelope() if self._sample else None
            if not self.fault:
                return Mode.RUNNING
        if self._fallback_failed:
            return Mode.STOPPED
        if self.trim:
            return Mode.PASSING if self._enabled else Mode.STOPPED
        return Mode.BRAKING if self._safety.brake and self.design.brake else Mode.STOPPED

    # What each mode does.

    def _act(self, event: events.Event) -> None:
        before, mode = self.mode, self._due()
        if mode is not before:
            self._enter(mode)
        if mode is Mode.STOPPED:
            beat = isinstance(event, events.BadState | events.Tick)
            if mode is not before or self._sample or (beat and self._states.lacking(self._now)):
                self._sample = None
                self._stop()
        elif mode is Mode.WAITING:
            self._sample = None if self.trim else self._sample
        elif self._sample or (self.trim and self.trim.overdue(event, self._state_is_fresh)):
            try:
                self._answer(self._sample)
            except Exception as error:
                kind = "" if isinstance(error, ScreamError) else f"{type(error).__name__}: "
                self.fault = "; ".join(filter(None, [self.fault, f"{kind}{error}"]))
                self._fallback_failed = mode is not Mode.RUNNING
                if mode is Mode.RUNNING:  # it may have struck half way through an update
                    self.design.law.forget()
                self._act(event)

    def _enter(self, mode: Mode) -> None:
        self.mode, self._started, self._deadline = mode, False, math.inf
        if mode is Mode.STOPPED and (trim := self.design.robot.trim):
            self._deadline = self._now + trim.release_after
        self.tuning.stop_trial(self.design.law, at_once=True)  # it fades in when it runs again
        if mode.armed and mode is not Mode.WAITING:
            if not self._commanded and not self._in_force.recent(self._now):
                self._in_force.forget()
                if self.design.brake:
                    self.design.brake.forget()
            self._robot_stopped = self._robot_stopped and self._commanded
            self._term = self._term or self.others.highest_term + 1
            self._commanded, self.owes_stop, self.comparison = True, False, None
        self._claim()

    def _answer(self, sample: events.Sample | None) -> None:
        if not self._started:
            self.commands.start(self._in_force.values, self.mode is not Mode.RUNNING)
            self._started, self._robot_stopped = True, False
        if sample is None:
            assert self.trim
            return self._send(self.trim.coast(self._now))
        self._send(self.commands.answer())
        self._sample = None
        self.commands.finish(sample.row)
        self.changes += self.mode is not Mode.PASSING
        if self.tuning.running:
            self.tuning.count(self.design.law, *self.error_and_cost())

    def _stop(self) -> None:
        """Send the safe command. Unless the enable topic asked for it, call the robot's stop."""
        if safe := self._safe():
            self._send(safe)
        cause = self.fault or self._states.lacking(self._now)
        if self.trim:  # it stops for want of a reference, which is no fault
            cause = self.fault if self._fallback_failed else None
            self.trim.stopped()
            if not self._enabled:
                self.trim.reference.drop("no reference since the enable topic said stop")
        if self._safety.stop and not self._robot_stopped and (cause or self.owes_stop):
            self._robot_stopped, self.fault = True, self.fault if self.owes_stop else cause
            self._port.stop()

    @property
    def _state_is_fresh(self) -> bool:
        return not self._states.lacking(self._now)

    def _safe(self) -> list[float]:
        return self.commands.safe(self._in_force.values, not self._fallback_failed)

    def _send(self, values: list[float]) -> None:
        first = self._in_force.values is None
        self._in_force.note(self._now, values, ours=True)
        if first and self._safety.repeats_last:  # only now is there a command to hold
            self._claim()
        self._port.command(values)

    def _claim(self) -> None:
        safe = self._safe() if self._commanded or self.owes_stop else None
        term = self._term if self.mode.armed else -1
        self._port.claim(events.Claim(self._now, self.identity, term, safe))

    # What each event changes.

    def _wake(self, silence: float) -> None:
        """While we did not run, a watchdog or another controller may have stepped in.

        One that we knew of is heard at once. One that had time to start must be discovered.
        """
        safety = self._safety
        limit = safety.stale_after if self.others.names else safety.watchdog_after
        if silence > min(limit, QUIET):
            listening = min(silence, QUIET) / 2 if silence < math.inf else 0.0
            if silence > safety.listen_for:
                listening = max(listening, safety.listen_for)
            self._listen_until, self._term = max(self._listen_until, self._now + listening), 0

    def _on_sample(self, sample: events.Sample) -> None:
        estimator, u = self.design.estimator, None
        if sample.time - sample.arrived > self._safety.stale_after:
            self.late += 1
            return estimator.interrupt()
        watching = self._enabled and not (self._commanded or self.trim)
        if watching and (theirs := self._in_force.theirs(sample.time)):
            u = self.commands.follow(theirs)
        if self._states.lacking(sample.arrived):
            estimator.interrupt()
            if self._commanded and self.engaged:
                self.fault = self.fault or self._states.lost(sample.arrived)
        self._states.usable(sample.arrived)
        estimate = estimator.read(sample.row)
        if self.trim:
            self.trim.read(sample)
        elif self.comparison:
            self.comparison.watch(estimate, u, estimator.readings)
        if self.mode is Mode.STANDBY:
            # Samples are counted as well as time, since a stall of ours is no silence of theirs.
            self._unanswered += 1
            if self._unanswered >= OVERDUE and self.others.traffic.stopped(sample.time):
                self._arm(self.others.highest_term + 1)
        self._sample = sample if self.mode.armed else None

    def _on_bad_state(self, event: events.BadState) -> None:
        self._states.unusable(event.cause)
        self._sample = None

    def _on_reference(self, event: events.Reference | events.Trajectory) -> None:
        if self.trim and self.mode is not Mode.INACTIVE:
            known = self._commanded or self._in_force.recent(event.time)
            self.trim.take(event, self._in_force.values if known else None, self._state_is_fresh)

    _on_trajectory = _on_reference

    def _on_tick(self, event: events.Tick) -> None:
        if self.mode is Mode.STANDBY and event.time > self._deadline:
            self._enter(Mode.SHADOW)
        elif self.idle and event.time > self._deadline:
            self._commanded = False  # so it waits, as before the first reference
        self._claim()

    def _on_enable(self, event: events.Enable) -> None:
        self._enabled = event.allowed

    def _on_other_command(self, event: events.OtherCommand) -> None:
        if math.isfinite(sum(event.values)):
            self._in_force.note(event.time, event.values, ours=False)
        if self.trim:
            self.trim.overrule(event.values)
        if list(event.values) in self.others.watchdog_commands(event.time):
            return
        self.others.traffic.hear(event.time)
        self._unanswered, self.owes_stop = 0, False
        if self.mode is Mode.WAITING and (self.engaged or self._commanded):
            self._deadline = min(self._deadline, event.time + GIVE_WAY_AFTER)
            if event.time > self._deadline:
                self._give_way()

    def _on_other_publishers(self, event: events.OtherPublishers) -> None:
        new = len(event.names) > len(self.others.names)
        if new and not (self._commanded or self.mode is Mode.STANDBY):
            self._listen_until = max(self._listen_until, event.time + QUIET)
        self.others.note_publishers(event.names)

    def _on_claim(self, claim: events.Claim) -> None:
        self.others.note_claim(claim)
        if self.mode.armed and claim.rank > (self._term, self.identity):
            self._give_way()
        self.owes_stop = self.owes_stop and claim.term < 1

    def _on_guard(self, guard: events.Guard) -> None:
        self.others.note_guard(guard, self._in_force.values)

    def _on_activate(self, event: events.Activate) -> None:
        if self.mode is not Mode.INACTIVE:
            return
        if event.shadow and not self.trim:
            self._release(Mode.SHADOW)
        else:
            self._arm(0, engaged=not event.shadow)

    def _on_deactivate(self, event: events.Deactivate) -> None:
        self._release(Mode.INACTIVE)

    def _on_arm(self, event: events.Arm | events.TakeOver) -> str:
        self._check_can_arm()
        if self._commanded:  # it is passing the reference through
            self._engage()
            return "armed"
        if who := self.others.commander(event.time):
            raise ScreamError(f"{who} is publishing commands; stop it, or use take_over")
        if not self.listened:
            raise ScreamError("still listening for other controllers; try again")
        self._arm(0)
        return "armed"

    def _on_take_over(self, event: events.TakeOver) -> str:
        self._check_can_arm()
        if self._commanded or not self.others.commander(event.time):
            return self._on_arm(event)
        self._enter(Mode.STANDBY)
        self._deadline = event.time + TAKE_OVER_WITHIN
        return f"ready: stop the other controller within {TAKE_OVER_WITHIN:g} s"

    def _on_disarm(self, event: events.Disarm) -> str:
        if self.mode is Mode.INACTIVE:
            raise ScreamError("the node is not active")
        if self.trim:
            self.engaged = False
            if not self.mode.armed:
                self._arm(0, engaged=False)
            return "disarmed: the reference passes through unchanged"
        self._release(Mode.SHADOW)
        return "in shadow mode"

    def _on_reset(self, event: events.Reset) -> str:
        fault, self.fault, self._fallback_failed = self.fault, None, False
        if fault:
            self._states.excuse()
        return f"cleared: {fault}" if fault else "no fault was latched"

    def _on_forget(self, event: events.Forget) -> str:
        self.design.law.forget()
        self.tuning.stop_trial(self.design.law)
        self.changes += 1
        if self.comparison:
            self._compare()
        return "forgot what was learned"

    def _on_tune(self, asked: events.Tune) -> None:
        self.tuning.set(self.design.law, asked)
        if self.comparison:
            self.comparison.tune(asked.frozen, asked.authority)

    def _on_start_trial(self, event: events.StartTrial) -> str:
        robot, _, law, _ = self.design
        if trial := self.tuning.running:
            return trial.verdict(robot.names)
        if not (self.mode is Mode.RUNNING and law.learner):
            raise ScreamError("a trial needs the node to be armed and controlling")
        trial = self.tuning.start_trial(law, robot.dt, round(event.time * 1e6))
        return f"trial started: the result is in /diagnostics in {trial.seconds_left:.0f} s"

    def _on_model_found(self, event: events.ModelFound) -> None:
        self._started, self._sample = self._started and self.mode is Mode.RUNNING, None
        self.commands.hand_over(event.design, self._started)
        self._on_tune(self.tuning.asked)

    # Taking the robot, and letting it go.

    def _check_can_arm(self) -> None:
        if self.engaged or self.mode is Mode.INACTIVE:
            raise ScreamError("already armed" if self.engaged else "the node is not active")
        if lack := self.design.robot.unfit_to_arm():
            raise ScreamError(lack)
        if self.fault:
            raise ScreamError(f"reset first: {self.fault}")

    def _arm(self, term: int, engaged: bool = True) -> None:
        self._term, self.gave_way = term, False
        if engaged:
            self._engage()
        self._enter(Mode.WAITING)

    def _engage(self) -> None:
        self.engaged = True
        if not self._state_is_fresh:  # a silence from before is no fault
            self._states.excuse()

    def _give_way(self) -> None:
        self._release(Mode.SHADOW)
        self.gave_way = True

    def _release(self, mode: Mode) -> None:
        """The safe command is owed, unless someone else is commanding."""
        owed = self.owes_stop or self._commanded
        self.owes_stop = owed and self.others.traffic.stopped(self._now)
        self._commanded, self._sample, self.gave_way, self.comparison = False, None, False, None
        self.engaged = False
        if self.trim:
            self.trim.reference.drop("no reference since the robot was released")
        self._enter(mode)
        if mode is Mode.SHADOW:
            self._compare()

    def _compare(self) -> None:
        controller = self.design.law.controller
        self.comparison = Comparison(controller, self.design.robot.names) if controller else None
