"""The controller's lifecycle node."""

from __future__ import annotations

import gc
import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from scream_ros.errors import ScreamError
from scream_ros.nodes import graph, parameters
from scream_ros.nodes.action import Action, is_served
from scream_ros.nodes.adoption import Adoption
from scream_ros.nodes.diagnostics import Diagnostics
from scream_ros.nodes.keeper import Keeper
from scream_ros.nodes.output import deliver
from scream_ros.nodes.services import Services
from scream_ros.nodes.wiring import Wiring
from scream_ros.runtime import events
from scream_ros.runtime.modes import Mode
from scream_ros.runtime.others import QUIET

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
LINGER = 4.5  # seconds, at most, that the end is put off; launch sends its next signal after 5


class Parts(NamedTuple):
    """What a configured node has."""

    wiring: Wiring
    keeper: Keeper
    adoption: Adoption
    diagnostics: Diagnostics


class ControllerNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("controller")
        self.parts: Parts | None = None
        self._action: Action | None = None
        self.period = 0.05  # seconds between ticks
        self.simulated = False  # whether a /clock is in use, and has started
        self._given: dict[str, Any] = {}
        self._failure: Exception | None = None
        self._cleanup = ExitStack()
        self._clockless = self._spinning = False
        self._arm_at: float | None = None  # for the `arm` parameter; infinite until it is known
        self._leaving = math.inf
        parameters.declare(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._requests = Services(self)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state, service.callback)
        self._lasting = {*self.publishers, *self.subscriptions}

    def start(self) -> None:
        if parameters.read(self)["autostart"]:
            if self.trigger_configure() != SUCCESS and self._failure:
                raise self._failure
            self.trigger_activate()
        self._spinning = True

    @property
    def awaiting(self) -> bool:
        stop = self.parts and self.parts.wiring.robot_stop
        ending = self._action and self._action.ending
        return bool(self._requests.open or ending or (stop and stop.pending))

    @property
    def action_servers(self) -> list[Any]:
        return [self._action.server] if self._action else []

    def may_exit(self) -> bool:
        """Release the robot, and stay until it has been stopped."""
        now = time.monotonic()
        if self.parts and self._leaving == math.inf:
            self._leaving = now
            self.parts.wiring.post(events.Deactivate(now))
        busy = self.awaiting or (self.parts and self.parts.wiring.runtime.owes_stop)
        return not (busy or (self._action and self._action.goal)) or now > self._leaving + LINGER

    def finish(self) -> None:
        """Send the safe command first; all else can wait."""
        parts, self.parts, self._action = self.parts, None, None
        with self._cleanup:
            if parts:
                parts.wiring.post(events.Deactivate(time.monotonic()))
                deliver(parts.wiring.output.publisher)
                deliver(parts.wiring.heartbeats.publisher)
        for publisher in set(self.publishers) - self._lasting:
            self.destroy_publisher(publisher)
        for subscription in set(self.subscriptions) - self._lasting:
            if subscription.topic_name != "/clock":
                self.destroy_subscription(subscription)

    def on_configure(self, state: Any) -> Any:
        try:
            self.parts = self._configure()
        except Exception as error:  # rclpy would swallow it
            self._failure = error
            if self._spinning:  # at start, the command line reports it
                self.get_logger().error(str(error))
            self.finish()
            return FAILURE
        self.period = self.parts.wiring.robot.safety.tick
        # A full collection of the imports' objects takes tens of milliseconds, and a thread
        # that writes a file keeps the interpreter for five at a time.
        gc.collect()
        gc.freeze()
        sys.setswitchinterval(2e-4)
        self._follow_clock()
        self._tune()
        return SUCCESS

    def _configure(self) -> Parts:
        given = self._given = parameters.read(self)
        design, log = parameters.make_design(given), self.get_logger()
        wiring = Wiring(self, design)
        self._cleanup.callback(wiring.close)
        adoption = Adoption(design, log)
        self._cleanup.callback(adoption.close)
        keeper = Keeper(wiring.runtime, parameters.keeps_policy(design.robot), log)
        self._cleanup.callback(keeper.close)
        wiring.listen(given["record"])
        if is_served(design.robot):
            self._action = Action(wiring)
            self._cleanup.callback(self._action.close)
        diagnostics = Diagnostics(wiring, keeper, adoption, given["watchdog"] is not False)
        return Parts(wiring, keeper, adoption, diagnostics)

    def on_activate(self, state: Any) -> Any:
        assert self.parts
        shadow, robot = bool(self._given["shadow"]), self.parts.wiring.robot
        self.parts.wiring.post(events.Activate(time.monotonic(), shadow))
        if shadow:
            self._arm_at = math.inf if self._given["arm"] else None
            until = "the reference passes through" if robot.trim else "no command is published"
            self.get_logger().info(f"in shadow mode: {until} until it is armed")
        else:
            self.get_logger().info(f"controlling, with {'trim' if robot.trim else robot.algorithm}")
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        assert self.parts
        self.parts.wiring.post(events.Deactivate(time.monotonic()))
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self.finish()
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def tick(self) -> None:
        """Housekeeping, every `period` on the steady clock."""
        self._requests.tick()
        if not self.parts:
            return
        wiring, keeper, adoption, diagnostics = self.parts
        wiring.tick()
        if self._follow_clock():
            self._tune()
        if design := adoption.ready():
            wiring.post(events.ModelFound(time.monotonic(), design))
        if self._arm_at is not None:
            self._arm_when_found(wiring)
        if self._action:
            self._action.tick(time.monotonic())
        keeper.tick(time.monotonic())
        diagnostics.tick(time.monotonic())

    def _arm_when_found(self, wiring: Wiring) -> None:
        """Ask once, when a controller that came up with the robot would have been heard."""
        assert self._arm_at is not None
        runtime, now = wiring.runtime, time.monotonic()
        if graph.publishers(self, wiring.robot.sources[0]):
            self._arm_at = min(self._arm_at, now + QUIET)
        if runtime.engaged or runtime.mode in (Mode.INACTIVE, Mode.STANDBY):
            self._arm_at = None
        elif (now > self._arm_at and runtime.listened) or wiring.robot.unfit_to_arm():
            self._arm_at = None
            self._requests.ask("arm")

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        try:
            return change(request, response)
        except RuntimeError:  # rclpy raises for a transition that this state does not have
            self.get_logger().error("refused a lifecycle transition that is not possible now")
            response.success = False
            return response

    def _on_parameters(self, changes: list[Any]) -> Any:
        try:
            ours = [change for change in changes if change.name in parameters.PARAMETERS]
            given = {change.name: parameters.checked(change.name, change.value) for change in ours}
            for name in given:
                if self.parts and name not in parameters.WHILE_RUNNING:
                    advice = "call the arm service" if name == "arm" else "clean the node up first"
                    raise ScreamError(f"{name}: is read when the node is configured; {advice}")
        except ScreamError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.parts and given:
            self._given |= given
            self._tune()
        return SetParametersResult(successful=True)

    def _tune(self) -> None:
        assert self.parts
        frozen = bool(self._given["frozen"]) or self._clockless
        self.parts.wiring.post(events.Tune(time.monotonic(), frozen, self._given["authority"]))

    def _follow_clock(self) -> bool:
        """Return whether a /clock that was asked for has just been found, or found missing."""
        wanted, was = bool(self.get_parameter("use_sim_time").value), self._clockless
        self.simulated = wanted and self.get_clock().now().nanoseconds > 0
        self._clockless = wanted and not self.simulated
        return was != self._clockless
