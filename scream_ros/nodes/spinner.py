"""A spin loop for the controller that keeps its services off the path from state to command.

rclpy's executor builds a wait set of all a node's entities, in Python, twice for each message.
With the lifecycle's, the parameters' and our own services that costs more than the control law.
The calls used here are those of `rclpy.wait_for_message`.
"""

from __future__ import annotations

import time
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation

_MOST_TURNS = 8  # of the executor in one tick: a flood of requests must not starve the loop


class Spinner:
    """Waits on subscriptions alone. Every `node.period`, calls `node.tick` and serves requests."""

    def add_node(self, node: Any) -> None:
        self._node, self._executor = node, SingleThreadedExecutor()
        self._executor.add_node(node)
        self._wait_sets: dict[tuple[int, int], Any] = {}
        self._filler = node.create_guard_condition(lambda: None)  # no wait set may be empty
        self._due = time.monotonic()

    def spin_once(self) -> None:
        subscriptions = list(self._node.subscriptions)
        wait_set = self._wait_set(len(subscriptions), 0)
        pointers = [subscription.handle.pointer for subscription in subscriptions]
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(max(0, int(1e9 * (self._due - time.monotonic()))))
        now = time.monotonic()  # before any callback: its time is no silence of the robot's
        ready = wait_set.get_ready_entities("subscription")
        for subscription, pointer in zip(subscriptions, pointers):
            if pointer in ready:
                try:
                    with subscription.handle:
                        taken = subscription.handle.take_message(subscription.msg_type, False)
                except InvalidHandle:  # an earlier callback has destroyed it
                    continue
                if taken is not None:
                    subscription.callback(taken[0])
        period = self._node.period
        # A tick is best taken just after a message, so it may come a little early.
        if now > self._due - (period / 4 if ready else 0):
            self._due = now + period
            self._node.tick(now)
            for _ in range(_MOST_TURNS):
                if not self._requested():
                    break
                self._executor.spin_once(timeout_sec=0)

    def _requested(self) -> bool:
        services = list(self._node.services)
        wait_set = self._wait_set(0, len(services))
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(0)
        return bool(wait_set.get_ready_entities("service"))

    def _wait_set(self, subscriptions: int, services: int) -> Any:
        key = subscriptions, services
        if key not in self._wait_sets:
            context = self._node.context.handle
            self._wait_sets[key] = rclpy_implementation.WaitSet(
                subscriptions, 1, 0, 0, services, 0, context
            )
        wait_set = self._wait_sets[key]
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._filler.handle)
        return wait_set
