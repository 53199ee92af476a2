"""A PyBullet window on a running simulator. As a process of its own, it cannot slow the loop."""

import time
from contextlib import suppress

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from scream_ros.nodes.process import steady_timer
from scream_ros.nodes.simulated.simulator import TRUTH_TOPIC
from scream_ros.simulation.quiet import discard, pybullet
from scream_ros.simulation.scenes import make_scene
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

IDLE = 0.008  # seconds without a message, after which a frame is drawn
PATIENCE = 0.5  # seconds for which messages may put a frame off


class WindowNode(Node):
    """Shows the simulator's true states in the scene that suits its plant."""

    def __init__(self, world: World | TrackingWorld, label: str) -> None:
        super().__init__("simulator_window")
        world.close()  # only its description is needed, and the window becomes the default client
        discard(1)
        client = pybullet.connect(
            pybullet.GUI,
            options="--width=1100 --height=560 --background_color_red=0.97 "
            "--background_color_green=0.97 --background_color_blue=0.97",
        )
        for feature in (
            pybullet.COV_ENABLE_GUI,
            pybullet.COV_ENABLE_SHADOWS,
            pybullet.COV_ENABLE_MOUSE_PICKING,
        ):
            pybullet.configureDebugVisualizer(feature, 0)
        self._scene = make_scene(world, label, client)

    def start(self) -> None:
        self.create_subscription(Float64MultiArray, TRUTH_TOPIC, self._on_truth, 500)
        self._timer = steady_timer(self, IDLE, self._draw)
        self._drawn = time.monotonic()

    def may_exit(self) -> bool:
        return True

    def finish(self) -> None:
        if pybullet.isConnected():
            pybullet.disconnect()

    def _on_truth(self, message: Float64MultiArray) -> None:
        """However slow a frame is, all that came meanwhile is read before the next."""
        self._scene.note(np.array(message.data))
        if time.monotonic() < self._drawn + PATIENCE:
            self._timer.reset()

    def _draw(self) -> None:
        if not pybullet.isConnected():
            raise SystemExit
        with suppress(pybullet.error):  # the window was closed in mid-frame
            self._scene.draw()
        self._drawn = time.monotonic()
        self._timer.reset()
