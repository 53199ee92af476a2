"""What an operator can ask of the running controller. Each is a std_srvs/Trigger."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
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
    "trial": events.StartTrial,
}


class Services:
    """All but `save` are events for the runtime. A request may wait, while control goes on."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._waiting: list[tuple[Callable[[], bool], Future]] = []
        self.open = 0  # requests that have not been answered
        group = ReentrantCallbackGroup()
        for name in (*REQUESTS, "save"):
            node.create_service(Trigger, f"~/{name}", self._server(name), callback_group=group)

    def ask(self, name: str) -> tuple[bool, str]:
        try:
            answer = self._configured().wiring.post(REQUESTS[name](time.monotonic()))
        except ScreamError as error:
            self._node.get_logger().error(f"{name} refused: {error}")
            return False, str(error)
        self._node.get_logger().info(answer)
        return True, answer

    def tick(self) -> None:
        waiting, self._waiting = self._waiting, []
        for condition, future in waiting:
            future.set_result(None) if condition() else self._waiting.append((condition, future))

    def _server(self, name: str) -> Callable[[Any, Any], Awaitable[Any]]:
        async def serve(request: Any, response: Any) -> Any:
            self.open += 1
            if name in ("arm", "take_over"):  # the answer depends on who else is there
                await self._until(self._listened)
            answer = await self._save() if name == "save" else self.ask(name)
            response.success, response.message = answer
            self.open -= 1
            return response

        return serve

    async def _save(self) -> tuple[bool, str]:
        try:
            write = self._configured().keeper.save()
            await self._until(write.done)
            return True, write.result()
        except ScreamError as error:
            return False, str(error)

    async def _until(self, condition: Callable[[], bool]) -> None:
        if not condition():
            future = Future(executor=self._node.executor)
            self._waiting.append((condition, future))
            await future

    def _listened(self) -> bool:
        return not self._node.parts or bool(self._node.parts.wiring.runtime.listened)

    def _configured(self) -> Any:
        if not self._node.parts:
            raise ScreamError("the node is not configured")
        return self._node.parts
