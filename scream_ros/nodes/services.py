"""What an operator can ask of the running controller. Each is a std_srvs/Trigger."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from scream_ros.errors import ScreamError
from scream_ros.runtime import events

REQUESTS = {
    "arm": events.Arm,
    "take_over": events.TakeOver,
    "disarm": events.Disarm,
    "reset": events.Reset,
    "forget": events.Forget,
}


class Services:
    """All but `save` are events for the runtime. That one answers when the disk has."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._saving: list[tuple[Any, Future]] = []  # each write, and the request that awaits it
        self.open = 0  # requests that have not been answered
        for name in REQUESTS:
            node.create_service(Trigger, f"~/{name}", partial(self._serve, name))
        node.create_service(Trigger, "~/save", self._save, callback_group=ReentrantCallbackGroup())

    def ask(self, name: str) -> tuple[bool, str]:
        try:
            answer = self._configured().wiring.post(REQUESTS[name](time.monotonic()))
        except ScreamError as error:
            self._node.get_logger().error(f"{name} refused: {error}")
            return False, str(error)
        self._node.get_logger().info(answer)
        return True, answer

    def tick(self) -> None:
        for write, request in self._saving:
            if write.done() and not request.done():
                request.set_result(None)
        self._saving = [pair for pair in self._saving if not pair[1].done()]

    def _configured(self) -> Any:
        if not self._node.parts:
            raise ScreamError("the node is not configured")
        return self._node.parts

    def _serve(self, name: str, request: Any, response: Any) -> Any:
        response.success, response.message = self.ask(name)
        return response

    async def _save(self, request: Any, response: Any) -> Any:
        self.open += 1
        try:
            write, written = self._configured().keeper.save(), Future(executor=self._node.executor)
            self._saving.append((write, written))
            await written
            response.success, response.message = True, write.result()
        except ScreamError as error:
            response.success, response.message = False, str(error)
        self.open -= 1
        return response
