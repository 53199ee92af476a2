"""A spin loop for the controller that keeps all else off the path from state to command.

rclpy's executor builds a wait set of all a node's entities, in Python, twice for each message.
With the lifecycle's, the parameters' and our own services that costs more than the control law.
The calls used here are those of `rclpy.wait_for_message`.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation

_MOST_TURNS = 8  # of the executor in one tick: a flood of requests must not starve the loop
_FOLLOW_UP = 4  # turns after the last request: an action sends its result from a later task
DEPTH = 10  # of a subscription's queue


class Turn(IntEnum):
    """When a subscription is served. Of those that are ready, the earlier turn goes first."""

    BEFORE = 0  # at once, and to its last message: it may change the answer to a state
    STATE = 1  # at once, one message at a time
    TICK = 2  # only at each tick


class Direct(ReentrantCallbackGroup):
    """Subscriptions that the spinner serves, and the executor leaves alone.

    Their callbacks take the message, and the middleware's timestamps of it.
    """

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self.turn = turn

    def can_execute(self, entity: Any) -> bool:
        return False


class Spinner:
    """Waits on subscriptions alone. Every `node.period`, calls `node.tick` and serves requests.

    The node makes and destroys subscriptions only in a tick or a request. Its `awaiting` says
    that a request or a call of its own is under way.
    """

    def add_node(self, node: Any) -> None:
        self._node, self._executor = node, SingleThreadedExecutor()
        self._executor.add_node(node)
        self._wait_sets: dict[tuple[int, int, int], Any] = {}
        self._filler = node.create_guard_condition(lambda: None)  # no wait set may be empty
        self._due, self._turns = time.monotonic(), 0
        self._urgent: list[tuple[Any, Any, int, int]] = []

    def spin_once(self) -> None:
        wait_set = self._wait_set(len(self._urgent))
        for _, handle, _, _ in self._urgent:
            wait_set.add_subscription(handle)
        wait_set.wait(max(0, int(1e9 * (self._due - time.monotonic()))))
        ready = wait_set.get_ready_entities("subscription")
        for subscription, _, pointer, turns in self._urgent:
            if pointer in ready:
                _serve(subscription, turns)
        # A tick is best taken just after a message, so it may come a little early.
        if time.monotonic() > self._due - (self._node.period / 4 if ready else 0):
            self._tick()

    def _tick(self) -> None:
        node = self._node
        self._due = time.monotonic() + node.period
        before = [each for each in node.subscriptions if _turn(each) is Turn.BEFORE]
        for subscription in sorted(node.subscriptions, key=_turn):  # what waits is no silence
            _serve(subscription, DEPTH, before if _turn(subscription) is Turn.STATE else ())
        node.tick()
        for _ in range(_MOST_TURNS):
            self._turns = _FOLLOW_UP + 1 if self._requested() or node.awaiting else self._turns - 1
            if self._turns <= 0:
                break
            self._executor.spin_once(timeout_sec=0)
        self._urgent = [
            (each, each.handle, each.handle.pointer, DEPTH if _turn(each) is Turn.BEFORE else 1)
            for each in sorted(node.subscriptions, key=_turn)
            if _turn(each) is not Turn.TICK
        ]

    def _requested(self) -> bool:
        """Whether a service has a request. An action server is three services and a timer."""
        services, actions = list(self._node.services), self._node.action_servers
        wait_set = self._wait_set(0, len(actions), len(services) + 3 * len(actions))
        for service in services:
            wait_set.add_service(service.handle)
        for action in actions:
            action.add_to_wait_set(wait_set)
        wait_set.wait(0)
        return any(wait_set.get_ready_entities(kind) for kind in ("service", "timer"))

    def _wait_set(self, subscriptions: int, timers: int = 0, services: int = 0) -> Any:
        key = subscriptions, timers, services
        if key not in self._wait_sets:
            context = self._node.context.handle
            self._wait_sets[key] = rclpy_implementation.WaitSet(
                subscriptions, 1, timers, 0, services, 0, context
            )
        wait_set = self._wait_sets[key]
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._filler.handle)
        return wait_set


def _turn(subscription: Any) -> Turn:
    return getattr(subscription.callback_group, "turn", Turn.BEFORE)  # rclpy's own is /clock


def _serve(subscription: Any, turns: int, before: Sequence[Any] = ()) -> None:
    """What came on the subscriptions `before` ahead of a message is served ahead of it."""
    direct = isinstance(subscription.callback_group, Direct)
    for _ in range(turns):
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return
        for other in before:
            _serve(other, DEPTH)
        subscription.callback(*taken) if direct else subscription.callback(taken[0])
