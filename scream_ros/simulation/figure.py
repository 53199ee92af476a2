"""Draw a simulation beside its LQR twin: a plot, or for the cart-pole an animation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from scream_ros.simulation.drawing import COLOURS, Drawing, last_frames
from scream_ros.simulation.options import Options
from scream_ros.simulation.tracking import TrackingWorld
from scream_ros.simulation.tracking_figure import TrackingTrace
from scream_ros.simulation.world import World

FILM_SECONDS = 12


def make_trace(world: World | TrackingWorld, options: Options, label: str) -> Drawing:
    if isinstance(world, TrackingWorld):
        return TrackingTrace(world, options, label)
    return Trace(world, options, label)


class Trace(Drawing):
    """The disturbance, the dearest state and the costs."""

    def __init__(self, world: World, options: Options, label: str) -> None:
        super().__init__(options, can_film=world.kind != "linear")
        self._world, self._labels = world, (label, "LQR twin")

    def add(self) -> None:
        world = self._world
        states = np.array([world.rig.plant.x, world.twin.plant.x])
        self._rows.append((world.time, states, world.force.copy(), world.costs.copy()))

    def _gather(self) -> None:
        self._t, self._x, self._forces, self._costs = map(np.array, zip(*self._rows))

    def _plot(self) -> Figure:
        robot, figure = self._world.robot, Figure((9, 6), layout="constrained")
        forces, states, costs = figure.subplots(3, sharex=True)
        forces.set_prop_cycle(color=("0.7", "#2a7f4f", "#8050a0", "0.2"))
        for channel in np.flatnonzero(self._forces.any(axis=0)):
            name = self._world.rig.plant.channels[channel]
            forces.plot(self._t, self._forces[:, channel], linewidth=0.6, label=name)
        if self._forces.any():
            forces.legend(loc="upper right", ncol=4)
        forces.set_ylabel("disturbance")
        dearest = np.argmax(np.diag(robot.Q) * np.mean(self._x[:, 1] ** 2, axis=0))
        for which in (1, 0):
            states.plot(self._t, self._x[:, which, dearest], COLOURS[which], linewidth=0.8)
        states.set_ylabel(robot.names[dearest].replace("$", r"\$"))
        self._draw_costs(costs)
        return figure

    def _draw_costs(self, axes: Any) -> None:
        for which, label in enumerate(self._labels):
            axes.plot(self._t, self._costs[:, which], COLOURS[which], label=label)
        axes.set(xlabel="time (s)", ylabel="cost so far", xlim=(self._t[0], self._t[-1]))
        axes.legend(loc="upper left")

    def _film(self, figure: Figure) -> Iterator[list[Any]]:
        """Animate the run's last seconds at their own speed, above the whole run's costs."""
        axes = figure.subplot_mosaic("ab;cc", height_ratios=(3, 2))
        self._draw_costs(axes["c"])
        cursor = axes["c"].axvline(self._t[0], color="0.4", animated=True)
        length = self._world.scenario.cartpole.length
        parts: list[list[Any]] = []
        for name, label, colour in zip("ab", self._labels, COLOURS):
            view = axes[name]
            view.set(title=label, xlim=(-1.4 * length, 1.4 * length), aspect="equal")
            view.set(ylim=(-0.2 * length, 1.2 * length), xticks=[], yticks=[], frame_on=False)
            view.axhline(0, color="0.6")
            styles = ({"lw": 14, "solid_capstyle": "butt"}, {"lw": 2.5}, {"marker": "o", "ms": 14})
            lines = [view.plot([], [], colour, animated=True, **style)[0] for style in styles]
            parts.append([*lines, view.arrow(0, 0, 0, 0, width=0.008, color="0.25", animated=True)])
        pushes = 0.4 * length * self._forces / max(abs(self._forces).max(), 1e-12)
        pushed = int(np.argmax(self._forces.std(axis=0)))  # 0 is the cart, 1 the bob
        for step in last_frames(self._t, FILM_SECONDS):
            cursor.set_xdata([self._t[step]])
            for (cart, pole, bob, arrow), (x, angle, *_) in zip(parts, self._x[step]):
                xs, heights = [x, x + length * np.sin(angle)], [0, length * np.cos(angle)]
                cart.set_data([x - 0.09, x + 0.09], [0, 0])
                pole.set_data(xs, heights)
                bob.set_data(xs[1:], heights[1:])
                arrow.set_data(x=xs[pushed], y=heights[pushed], dx=pushes[step, pushed], dy=0)
            yield [cursor, *parts[0], *parts[1]]
