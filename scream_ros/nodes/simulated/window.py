"""A PyBullet window on a running simulator. As a process of its own, it cannot slow the loop."""

from contextlib import suppress

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from scream_ros.arrays import Array
from scream_ros.nodes.process import steady_timer
from scream_ros.nodes.simulated.simulator import TRUTH_TOPIC
from scream_ros.simulation.bullet import JOINTS, load_cartpole
from scream_ros.simulation.quiet import discard, pybullet
from scream_ros.simulation.world import World

COLOURS = ((0.1, 0.45, 0.75), (0.88, 0.48, 0.1))
PLACES = (-0.65, 0.65)  # ours on the left, the twin on the right
MOST_BALLS = 12


class WindowNode(Node):
    """Two cart-poles with the force on them, or for another plant one ball for each state."""

    def __init__(self, world: World, label: str, cartpole: bool) -> None:
        super().__init__("simulator_window")
        world.close()  # only its description is needed, and the window becomes the default client
        discard(1)
        self._client = pybullet.connect(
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
        pybullet.resetDebugVisualizerCamera(0.8, 0, 0, (0, 0, 0.35))
        self._world, self._labels, self._cartpole = world, (label, "LQR twin"), cartpole
        self._items: dict[object, int] = {}
        self._second = -1
        self._largest_state, self._largest_force = np.full(world.robot.states, 1e-12), 1e-12
        self._bodies = [self._add(which) for which in (0, 1)]

    def start(self) -> None:
        self.create_subscription(Float64MultiArray, TRUTH_TOPIC, self._on_truth, 1)
        steady_timer(self, 0.1, self._end_if_closed)

    def may_exit(self) -> bool:
        return True

    def finish(self) -> None:
        if pybullet.isConnected():
            pybullet.disconnect()

    def _end_if_closed(self) -> None:
        if not pybullet.isConnected():
            raise SystemExit

    def _on_truth(self, message: Float64MultiArray) -> None:
        with suppress(pybullet.error):  # the window was closed in mid-frame
            self._draw(np.array(message.data))

    def _add(self, which: int) -> list[int]:
        colour = (*COLOURS[which], 1)
        if self._cartpole:
            body = load_cartpole(self._world.scenario.cartpole, self._client, PLACES[which])
            for link in JOINTS:
                pybullet.changeVisualShape(body, link, rgbaColor=colour)
            return [body]
        ball = pybullet.createVisualShape(pybullet.GEOM_SPHERE, radius=0.025, rgbaColor=colour)
        names = self._world.robot.names[:MOST_BALLS]
        for row, name in enumerate(names):
            self._text(name, name, (-0.15, 0, self._height(row)), (0.3, 0.3, 0.3), 1.0)
        return [pybullet.createMultiBody(baseVisualShapeIndex=ball) for _ in names]

    def _draw(self, truth: Array) -> None:
        n = self._world.robot.states
        (time,), costs, states, force = np.split(truth, [1, 3, 3 + 2 * n])
        states = states.reshape(2, n)
        self._largest_state = np.maximum(self._largest_state, abs(states).max(axis=0))
        for which, x in enumerate(states):
            if self._cartpole:
                self._draw_cartpole(which, x, force)
            else:
                for row, ball in enumerate(self._bodies[which]):
                    place = (
                        PLACES[which] + 0.4 * x[row] / self._largest_state[row],
                        0,
                        self._height(row),
                    )
                    pybullet.resetBasePositionAndOrientation(ball, place, (0, 0, 0, 1))
            if int(time) != self._second:
                words = f"{self._labels[which]}: cost {costs[which]:,.0f}"
                self._text(which, words, (PLACES[which] - 0.25, 0, 0.72), COLOURS[which], 1.6)
        self._second = int(time)

    def _draw_cartpole(self, which: int, x: Array, force: Array) -> None:
        for joint in JOINTS:
            pybullet.resetJointState(self._bodies[which][0], joint, x[joint])
        on_bob = bool(force[1])
        reach = on_bob * self._world.scenario.cartpole.length
        start = np.array([PLACES[which] + x[0] + reach * np.sin(x[1]), 0, reach * np.cos(x[1])])
        self._largest_force = max(self._largest_force, abs(force[int(on_bob)]))
        end = start + np.array([0.25 * force[int(on_bob)] / self._largest_force, 0, 0])
        self._items["force", which] = pybullet.addUserDebugLine(
            start,
            end,
            (0.8, 0.1, 0.1),
            4,
            replaceItemUniqueId=self._items.get(("force", which), -1),
        )

    def _height(self, row: int) -> float:
        return 0.6 - 0.65 * row / min(self._world.robot.states, MOST_BALLS)

    def _text(
        self,
        key: object,
        words: str,
        place: tuple[float, ...],
        colour: tuple[float, ...],
        size: float,
    ) -> None:
        self._items[key] = pybullet.addUserDebugText(
            words, place, colour, size, replaceItemUniqueId=self._items.get(key, -1)
        )
