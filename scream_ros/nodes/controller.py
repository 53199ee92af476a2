"""The controller's lifecycle node."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from scream_ros.errors import ScreamError
from scream_ros.nodes import parameters, services
from scream_ros.nodes.diagnostics import Diagnostics
from scream_ros.nodes.loop import Loop
from scream_ros.nodes.output import deliver
from scream_ros.runtime.guard import unfit_to_arm

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
TICK = 0.05  # seconds, at most, between checks for stale state


class ControllerNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("controller")
        self.loop: Loop | None = None
        self._diagnostics: Diagnostics | None = None
        self._given: dict[str, Any] = {}
        self._failure: Exception | None = None
        self._wants_arming = self._clockless = self._spinning = False
        self.period = TICK
        parameters.declare(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        services.offer(self)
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

    def may_exit(self) -> bool:
        return True

    def finish(self) -> None:
        """Send the safe command first; all else can wait."""
        loop, self.loop, self._diagnostics = self.loop, None, None
        if loop:
            commanding = loop.driver.engaged
            loop.idle()
            if commanding:
                deliver(loop.driver.output.publisher)
                deliver(loop.heartbeat.publisher)
            loop.close()
        for publisher in set(self.publishers) - self._lasting:
            self.destroy_publisher(publisher)
        for subscription in set(self.subscriptions) - self._lasting:
            if subscription.topic_name != "/clock":
                self.destroy_subscription(subscription)

    def on_configure(self, state: Any) -> Any:
        try:
            self._given = parameters.read(self)
            self.loop = loop = Loop(self, parameters.make_pilot(self._given))
            loop.keeper.restore()
            self._diagnostics = Diagnostics(self, loop)
            loop.listen(self._given["record"])
        except Exception as error:  # rclpy would swallow it
            self._failure = error
            if self._spinning:  # at start, the command line reports it
                self.get_logger().error(str(error))
            self.finish()
            return FAILURE
        self._follow_clock(loop)
        self.apply_settings()
        safety = loop.robot.safety
        self.period = min(TICK, safety.stale_after / 4, safety.watchdog_after / 4)
        # A full collection of the imports' objects takes tens of milliseconds, and a thread
        # that writes a file keeps the interpreter for five at a time.
        gc.collect()
        gc.freeze()
        sys.setswitchinterval(2e-4)
        return SUCCESS

    def on_activate(self, state: Any) -> Any:
        assert self.loop
        if self._given["shadow"]:
            self.loop.watch()
            self._wants_arming = self._given["arm"]
            self.get_logger().info("in shadow mode: no command is published until it is armed")
        else:
            self.loop.drive()
            self.get_logger().info(f"controlling, with {self.loop.pilot.algorithm}")
        return SUCCESS

    def on_deactivate(self, state: Any) -> Any:
        assert self.loop
        self.loop.idle()
        return SUCCESS

    def on_cleanup(self, state: Any) -> Any:
        self.finish()
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        try:
            return change(request, response)
        except RuntimeError:  # rclpy raises for a transition that this state does not have
            self.get_logger().error("refused a lifecycle transition that is not possible now")
            response.success = False
            return response

    def apply_settings(self) -> None:
        """Pass `frozen` and `authority` on to the controllers."""
        assert self.loop
        settings = {
            "frozen": bool(self._given["frozen"]) or self._clockless,
            "authority": self._given["authority"],
        }
        for name, value in settings.items():
            if value is not None:
                self.loop.driver.apply(name, value)
                if self.loop.shadow:
                    setattr(self.loop.shadow.controller, name, value)

    def _on_parameters(self, changes: list[Any]) -> Any:
        try:
            ours = [change for change in changes if change.name in parameters.PARAMETERS]
            given = {change.name: parameters.checked(change.name, change.value) for change in ours}
            for name in given:
                if self.loop and name not in parameters.WHILE_RUNNING:
                    advice = "call the arm service" if name == "arm" else "clean the node up first"
                    raise ScreamError(f"{name}: is read when the node is configured; {advice}")
        except ScreamError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.loop and given:
            self._given |= given
            self.apply_settings()
        return SetParametersResult(successful=True)

    def _follow_clock(self, loop: Loop) -> None:
        simulated = bool(self.get_parameter("use_sim_time").value)
        loop.simulated = simulated and self.get_clock().now().nanoseconds > 0
        if self._clockless != (simulated and not loop.simulated):
            self._clockless = not self._clockless
            self.apply_settings()

    def tick(self, now: float) -> None:
        """Housekeeping, every `period` on the steady clock."""
        loop = self.loop
        if not (loop and self._diagnostics):
            return
        loop.tick(now)
        self._follow_clock(loop)
        if loop.incumbent:
            decided = loop.incumbent.settled or loop.incumbent.active or unfit_to_arm(loop.robot)
            if self._wants_arming and decided:
                self._wants_arming = False
                services.ask(loop, services.arm, self.get_logger())
        self._diagnostics.tick(now)
