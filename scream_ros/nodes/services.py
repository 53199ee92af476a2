"""What an operator can ask of the running controller. Each is a std_srvs/Trigger."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from scream_ros.errors import ScreamError
from scream_ros.nodes import graph
from scream_ros.nodes.incumbent import Incumbent
from scream_ros.nodes.loop import Loop
from scream_ros.runtime.guard import unfit_to_arm

TAKE_OVER_WITHIN = 30.0  # seconds


def _incumbent(loop: Loop) -> Incumbent:
    if not loop.incumbent:
        raise ScreamError("already armed" if loop.driver.engaged else "the node is not active")
    if lack := unfit_to_arm(loop.robot):
        raise ScreamError(lack)
    if loop.driver.guard.latched:
        raise ScreamError(f"reset first: {loop.driver.guard.latched}")
    return loop.incumbent


def arm(loop: Loop) -> str:
    """Leave shadow mode, unless another controller is publishing commands."""
    incumbent = _incumbent(loop)
    if incumbent.active:
        who = ", ".join(graph.rivals(loop.node, loop.robot.command)) or "another controller"
        raise ScreamError(f"{who} is publishing commands; stop it, or use take_over")
    if not incumbent.settled:
        raise ScreamError("still looking for the robot and for other controllers; try again")
    loop.drive()
    return "armed"


def take_over(loop: Loop) -> str:
    """Arm the moment the other controller stops, if it does so within 30 s."""
    if not _incumbent(loop).active:
        return arm(loop)
    loop.take_over_until = time.monotonic() + TAKE_OVER_WITHIN
    return f"ready: stop the other controller within {TAKE_OVER_WITHIN:g} s"


def disarm(loop: Loop) -> str:
    """Send the safe command, and go back to shadow mode."""
    if not (loop.driver.engaged or loop.incumbent):
        raise ScreamError("the node is not active")
    loop.watch()
    return "in shadow mode"


def reset(loop: Loop) -> str:
    """Clear a latched fault. What was learned is kept."""
    fault = loop.driver.guard.latched
    if fault:
        loop.driver.guard.reset()
    return f"cleared: {fault}" if fault else "no fault was latched"


def forget(loop: Loop) -> str:
    """Forget what was learned. The actuators' wear is kept."""
    loop.driver.apply("forget")
    loop.keeper.unsaved = True
    if loop.shadow:
        loop.watch()
    return "forgot what was learned"


def save(loop: Loop) -> str:
    """Save the learned state now."""
    path = loop.keeper.save()
    if not path:
        raise ScreamError("there is nothing to save, or no controller.learned_state to save it in")
    return f"saving to {path}"


SERVICES = (arm, take_over, disarm, reset, forget, save)


def ask(loop: Loop | None, action: Callable[[Loop], str], log: Any) -> tuple[bool, str]:
    try:
        if loop is None:
            raise ScreamError("the node is not configured")
        answer = action(loop)
    except ScreamError as error:
        log.error(f"{action.__name__} refused: {error}")
        return False, str(error)
    log.info(answer)
    return True, answer


def offer(node: Any) -> None:
    def serve(action: Callable[[Loop], str], request: Any, response: Any) -> Any:
        response.success, response.message = ask(node.loop, action, node.get_logger())
        return response

    for action in SERVICES:
        node.create_service(Trigger, f"~/{action.__name__}", partial(serve, action))
