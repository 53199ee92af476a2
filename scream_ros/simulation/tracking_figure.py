"""Draw a trimmed robot beside its untrimmed twin: a plot, or for the arm an animation."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter
from scipy.ndimage import uniform_filter1d

from scream_ros.arrays import Array
from scream_ros.simulation.drawing import COLOURS, Drawing, last_frames
from scream_ros.simulation.options import Options
from scream_ros.simulation.planner import LAP
from scream_ros.simulation.tracking import TrackingWorld


class TrackingTrace(Drawing):
    """The last seconds of both robots against their reference, above the whole run's errors."""

    def __init__(self, world: TrackingWorld, options: Options, label: str) -> None:
        super().__init__(options, can_film=world.kind == "iiwa")
        self._world, self._labels = world, (label, "untrimmed")

    def add(self) -> None:
        world = self._world
        poses = np.array([*(plant.true for plant in world.plants), world.reference])
        self._rows.append((world.time, poses, world.errors[:, 0].copy()))

    def _gather(self) -> None:
        self._t, poses, self._errors = map(np.array, zip(*self._rows))
        self._recent = self._t >= self._t[-1] - LAP - 1e-9
        self._poses = poses[self._recent]  # steps × (ours, the twin's, the reference) × axes

    def _plot(self) -> Figure:
        figure = Figure((9, 6), layout="constrained")
        views = self._lay_out(figure)
        if self._world.kind == "iiwa":  # as seen from in front, in millimetres
            paths, names = 1e3 * self._hands()[..., 1:], ("y (mm)", "z (mm)")
        else:  # the axis that the twin follows worst
            axis = int(np.argmax(np.sum((self._poses[:, 1] - self._poses[:, 2]) ** 2, axis=0)))
            times = np.repeat(self._t[self._recent, None], 3, axis=1)
            paths = np.stack([times, self._poses[..., axis]], axis=-1)
            names = ("time (s)", self._world.robot.names[axis].replace("$", r"\$"))
        views[1].sharex(views[0])
        views[1].sharey(views[0])
        for which, view in enumerate(views):
            view.plot(*paths[:, which].T, COLOURS[which], linewidth=2.5)
            view.plot(*paths[:, 2].T, "0.1", linewidth=0.8, dashes=(4, 3), label="reference")
            view.set(xlabel=names[0], ylabel=names[1])
            view.set_aspect("equal" if self._world.kind == "iiwa" else "auto")
        views[0].legend(loc="upper right", fontsize="small")
        return figure

    def _film(self, figure: Figure) -> Iterator[list[Any]]:
        from scream_ros.simulation.camera import Camera

        figure.set_figheight(4.8)
        views, times = self._lay_out(figure), self._t[self._recent]
        with closing(Camera()) as camera:
            paths, parts = camera.pixels(self._hands()), []
            for which, view in enumerate(views):
                view.set_axis_off()
                arm = view.imshow(camera.picture(self._poses[0, which]), animated=True)
                style = {"animated": True, "scalex": False, "scaley": False}
                (trace,) = view.plot(*paths[:, which].T, COLOURS[which], linewidth=2, **style)
                (wanted,) = view.plot(*paths[:, 2].T, "0.1", linewidth=0.7, **style)
                (pen,) = view.plot([], [], "o", color=COLOURS[which], markersize=7, **style)
                (aim,) = view.plot([], [], "o", color="0.1", fillstyle="none", ms=10, **style)
                parts.append([arm, trace, wanted, pen, aim])
            for step in last_frames(times, LAP):
                for which, (arm, _, _, pen, aim) in enumerate(parts):
                    arm.set_data(camera.picture(self._poses[step, which]))
                    pen.set_data(paths[step, which, :, None])
                    aim.set_data(paths[step, 2, :, None])
                yield [*parts[0], *parts[1]]

    def _hands(self) -> Array:
        return 1e-3 * np.apply_along_axis(self._world.gauges[0].read, -1, self._poses)

    def _lay_out(self, figure: Figure) -> list[Any]:
        """Draw the errors, as RMS over a second, and return the two titled panels above them."""
        axes = figure.subplot_mosaic("ab;cc", height_ratios=(3, 1))
        name, unit, _ = self._world.gauges[0]
        second = max(1, round(1 / self._world.robot.dt))
        squares = uniform_filter1d(self._errors**2, second, axis=0)
        recent = np.sqrt(np.mean(self._errors[self._recent] ** 2, axis=0))
        for which, (panel, label, colour) in enumerate(zip("ab", self._labels, COLOURS)):
            axes[panel].set_title(f"{label}: {recent[which]:.2f} {unit} RMS", color=colour)
            axes["c"].semilogy(self._t, np.sqrt(np.maximum(squares[:, which], 1e-4)), colour)
        axes["c"].set(xlabel="time (s)", ylabel=f"{name} error\n({unit})")
        axes["c"].set_xlim(self._t[0], self._t[-1])
        axes["c"].yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes["c"].yaxis.set_minor_formatter(NullFormatter())
        axes["c"].grid(axis="y", color="0.9")
        return [axes["a"], axes["b"]]
