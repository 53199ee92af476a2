"""The chart that the cost benchmarks share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from scream_ros.bench.results import Result

OURS = "Scream.Control"


def bars(results: Sequence[Result], path: Path, label: str = "cost as a share of LQR's") -> None:
    """Draw a group of bars for each scenario, with Scream.Control's in red."""
    scenarios = list(dict.fromkeys(result.scenario for result in results))
    algorithms = [a for a in dict.fromkeys(result.algorithm for result in results) if a != "LQR"]
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    axes = figure.subplots()
    others = iter(("C7", "C0", "C9", "C2", "C8", "C4", "C5", "C6", "C1", "navy", "teal", "tan"))
    width = 0.8 / len(algorithms)
    for i, algorithm in enumerate(algorithms):
        rows = [r for r in results if r.algorithm == algorithm and np.isfinite(r.mean)]
        colour = {OURS: "C3", "Clairvoyant": "black"}.get(algorithm) or next(others)
        places = [scenarios.index(r.scenario) - 0.4 + (i + 0.5) * width for r in rows]
        means, spreads = [r.mean for r in rows], [r.std for r in rows]
        axes.bar(places, means, width, yerr=spreads, color=colour, label=algorithm)
    axes.axhline(1, color="gray", linewidth=0.8)
    slanted = max(map(len, scenarios)) * len(scenarios) > 110
    angle, anchor = (25, "right") if slanted else (0, "center")
    axes.set_xticks(range(len(scenarios)), scenarios, rotation=angle, ha=anchor)
    axes.set(ylabel=label, ylim=(0, 1.15))
    columns = min(len(algorithms), 6)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=columns, frameon=False)
    figure.savefig(path, dpi=80)
