"""Plots of the paper's experiments: a row for each tuning, and a column for each experiment."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scream_ros.arrays import Array

POINTS = 100
Curves = dict[str, dict[str, dict[str, Array]]]
"""By tuning, experiment and algorithm: running sums, of shape (seeds, kinds of cost, POINTS)."""


def _panels(
    path: Path, curves: Curves, names: Sequence[str], label: str
) -> Iterator[tuple[Axes, dict[str, Array]]]:
    """Yield each panel to be drawn in, and then save the figure."""
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    grid = figure.subplots(len(curves), len(names), sharey="col", squeeze=False)
    for row, (tuning, panels) in zip(grid, curves.items(), strict=True):
        for axes, name in zip(row, names, strict=True):
            axes.set_title(f"{name}; {tuning}", fontsize=11)
            yield axes, panels[name]
    figure.supylabel(label)
    figure.suptitle(" ", fontsize=18)  # room for the legend, also before Matplotlib 3.7
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="upper center", ncol=5)
    figure.savefig(path, dpi=80)


def plot_online(path: Path, curves: Curves, names: Sequence[str], rounds: int) -> None:
    for axes, panel in _panels(path, curves, names, f"cost over {rounds:,} rounds"):
        ends = np.array([runs[:, :, -1] for runs in panel.values()])
        loss, switching = ends.mean(axis=1).T
        spread = ends.sum(axis=2).std(axis=1)
        labels = [name.replace(" ", "\n") for name in panel]
        axes.bar(labels, loss, label="loss")
        axes.bar(labels, switching, bottom=loss, yerr=spread, label="switching cost")


def plot_control(path: Path, curves: Curves, names: Sequence[str], steps: int) -> None:
    times = np.linspace(0, steps, POINTS + 1)[1:]
    for axes, panel in _panels(path, curves, names, "cost so far, as a share of the fixed gain's"):
        for algorithm, runs in panel.items():
            share = (runs / panel["fixed gain"]).mean(axis=(0, 1))
            axes.plot(times, share, "k:" if algorithm == "fixed gain" else "-", label=algorithm)
        axes.set_xlabel("step")
        axes.grid(alpha=0.3)
