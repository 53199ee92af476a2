"""Running a node so that it has the last word before the process ends."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from scream_ros.errors import ScreamError


def steady_timer(node: Any, period: float, callback: Callable[[], None]) -> Any:
    """A timer that runs on, whatever `use_sim_time` and /clock do."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def run_node(
    make: Callable[[], Any], ros_args: list[str], spinner: Any = SingleThreadedExecutor
) -> None:
    """Spin a node on one thread until a signal or an exception, then call its `finish`.

    rclpy's own handlers would invalidate the context first, and with it the last publish. The
    node needs a timer, since Python sees a signal only when a wait ends. Its `may_exit` can put
    the end off.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda number, _: signals.append(number))
    try:
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise ScreamError(f"--ros-args: {error}") from error
    try:
        node = make()
        try:
            executor = spinner()
            executor.add_node(node)
            node.start()
            while not (signals and node.may_exit()):
                executor.spin_once()
        finally:
            node.finish()
            node.destroy_node()
    finally:
        rclpy.try_shutdown()
