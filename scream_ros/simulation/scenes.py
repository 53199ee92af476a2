"""What the window shows: our robot on the left and its twin on the right, in PyBullet's GUI."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import Any

import numpy as np
from scipy.ndimage import zoom

from scream_ros.arrays import Array
from scream_ros.simulation.bullet import JOINTS, load_cartpole
from scream_ros.simulation.camera import Puppet
from scream_ros.simulation.iiwa import Iiwa
from scream_ros.simulation.planner import LAP
from scream_ros.simulation.quiet import pybullet
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.world import World

COLOURS = ((0.1, 0.45, 0.75), (0.88, 0.48, 0.1))
DARK = (0.2, 0.2, 0.2)
PLACES = (-0.65, 0.65)
MOST_BALLS = 12


def make_scene(world: World | TrackingWorld, label: str, client: int) -> "Scene":
    """`client` must be PyBullet's default one."""
    scenes: dict[str, Any] = {"cartpole": CartPoles, "pybullet": CartPoles, "iiwa": Arms}
    scene: Scene = scenes.get(world.kind, Balls)(world, label, client)
    return scene


class Scene(ABC):
    """Two robots, each under a caption that is renewed once a second."""

    camera: tuple[Any, ...] = (0.8, 0, 0, (0, 0, 0.35))  # distance, yaw, pitch and target
    captions = tuple((x - 0.25, 0.0, 0.72) for x in PLACES)

    def __init__(self, world: World | TrackingWorld, label: str) -> None:
        pybullet.resetDebugVisualizerCamera(*self.camera)
        self._world = world
        self._labels = (label, "LQR twin" if isinstance(world, World) else "untrimmed")
        self._items: dict[object, int] = {}
        self._truth: Array | None = None
        self._time, self._costs = 0.0, np.zeros(2)  # at the last caption

    def note(self, truth: Array) -> None:
        """Take what the world's `truth` returned. This is quick, and `draw` need not follow."""
        self._truth = truth

    def draw(self) -> None:
        """Show the latest truth, if it is new."""
        world, n, truth, self._truth = self._world, self._world.robot.states, self._truth, None
        if truth is None:
            return
        (time,), costs, states, rest = np.split(truth, [1, 3, 3 + 2 * n])
        self._show(states.reshape(2, n), rest)
        if int(time) > int(self._time):
            for which, label in enumerate(self._labels):
                words = f"cost {costs[which]:,.0f}"
                if isinstance(world, TrackingWorld):
                    error = math.sqrt((costs - self._costs)[which] / (time - self._time))
                    words = f"{error:.1f} {world.gauges[0].unit}"
                style = self.captions[which], COLOURS[which], 1.6
                self._put(which, pybullet.addUserDebugText, f"{label}: {words}", *style)
            self._time, self._costs = time, costs

    @abstractmethod
    def _show(self, states: Array, rest: Array) -> None:
        """Move both robots; `rest` is the forces, or the reference."""

    def _put(self, key: object, add: Any, *arguments: Any) -> None:
        """Add a text, a line or points, instead of those that had this key."""
        self._items[key] = add(*arguments, replaceItemUniqueId=self._items.get(key, -1))


def _ball(radius: float, colour: tuple[float, ...]) -> int:
    shape = pybullet.createVisualShape(pybullet.GEOM_SPHERE, radius=radius, rgbaColor=(*colour, 1))
    return int(pybullet.createMultiBody(baseVisualShapeIndex=shape))


class CartPoles(Scene):
    """Two cart-poles, with the force on them."""

    def __init__(self, world: World, label: str, client: int) -> None:
        super().__init__(world, label)
        self._largest = 1e-12
        self._bodies = [load_cartpole(world.scenario.cartpole, client, x) for x in PLACES]
        for body, colour in zip(self._bodies, COLOURS):
            for link in JOINTS:
                pybullet.changeVisualShape(body, link, rgbaColor=(*colour, 1))

    def _show(self, states: Array, rest: Array) -> None:
        on_bob = bool(rest[1])
        force, reach = rest[int(on_bob)], on_bob * self._world.scenario.cartpole.length
        self._largest = max(self._largest, abs(force))
        for body, place, x in zip(self._bodies, PLACES, states):
            for joint in JOINTS:
                pybullet.resetJointState(body, joint, x[joint])
            start = np.array([place + x[0] + reach * np.sin(x[1]), 0, reach * np.cos(x[1])])
            end = start + np.array([0.25 * force / self._largest, 0, 0])
            self._put(("force", body), pybullet.addUserDebugLine, start, end, (0.8, 0.1, 0.1), 4)


class Balls(Scene):
    """One ball for each state, as far from its place as the state is from where it should be."""

    def __init__(self, world: World | TrackingWorld, label: str, client: int) -> None:
        super().__init__(world, label)
        names = world.robot.names[:MOST_BALLS]
        self._heights = 0.6 - 0.65 * np.arange(len(names)) / len(names)
        self._largest = np.full(world.robot.states, 1e-12)
        self._balls = [[_ball(0.025, colour) for _ in names] for colour in COLOURS]
        for name, height in zip(names, self._heights):
            pybullet.addUserDebugText(name, (-0.15, 0, height), DARK, 1.0)

    def _show(self, states: Array, rest: Array) -> None:
        errors = states - rest if isinstance(self._world, TrackingWorld) else states
        self._largest = np.maximum(self._largest, abs(errors).max(axis=0))
        for balls, place, shares in zip(self._balls, PLACES, errors / self._largest):
            for ball, share, height in zip(balls, shares, self._heights):
                spot = place + 0.4 * share, 0, height
                pybullet.resetBasePositionAndOrientation(ball, spot, (0, 0, 0, 1))


class Arms(Scene):
    """Two arms from in front. Each hand leaves a trace, over the thin one that it should leave."""

    camera = (0.52, 90, -5, (0.65, 0, 0.53))
    captions = ((0.65, -0.65, 0.92), (0.65, 0.2, 0.92))
    places = np.array([[0, -0.42, 0], [0, 0.42, 0]])

    def __init__(self, world: TrackingWorld, label: str, client: int) -> None:
        super().__init__(world, label)
        self._arms, self._hand = [Puppet(client, place) for place in self.places], Iiwa().hand
        self._past: deque[tuple[float, Array]] = deque()  # the two hands and the wanted one

    def note(self, truth: Array) -> None:
        super().note(truth)
        hands = np.array([self._hand(q) for q in truth[3:].reshape(3, -1)])
        self._past.append((truth[0], hands))
        while not truth[0] - LAP <= self._past[0][0] <= truth[0]:
            self._past.popleft()

    def _show(self, states: Array, rest: Array) -> None:
        for arm, q in zip(self._arms, states):
            arm.pose(q)
        # A trace is dense points, since the window takes a frame's time for each line.
        hands = np.array([hands for _, hands in self._past])
        paths = zoom(hands, (8, 1, 1), order=1) + np.array([0.08, 0, 0])  # clear of the flange
        for key, points, colours, size in (
            ("wanted", paths[:, [2, 2]] + [0.002, 0, 0], (DARK, DARK), 1.5),
            ("true", paths[:, :2], COLOURS, 5),
        ):
            points = (points + self.places).reshape(-1, 3).tolist()
            self._put(key, pybullet.addUserDebugPoints, points, colours * len(paths), size)
