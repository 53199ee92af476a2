"""Regret against the horizon, for every way of sharing load."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from scream_ros.arrays import Array
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.sharing import (
    MAKESPAN,
    CertaintyEquivalence,
    EvenSplit,
    LeastLoaded,
    LoadSharer,
    Sharer,
)

HORIZONS = (100, 400, 1600, 6400, 25600)
DRAWS = 4  # runs for each seed, since one run's regret varies by about its own size
NORMS = {"makespan": MAKESPAN, "L2": 2.0}
MEANS = {
    "two machines": np.array([0.5, 0.5]),
    "unequal": np.linspace(0.1, 0.8, 8),
    "correlated": np.linspace(0.3, 0.6, 8),
    "changing": np.array([0.2, 0.5, 0.8]),
}
ALGORITHMS: dict[str, Callable[[Array, int, float], Sharer]] = {
    "even split": lambda means, T, norm: EvenSplit(means.size, norm=norm),
    "certainty equivalence": lambda means, T, norm: CertaintyEquivalence(means.size, norm=norm),
    "least loaded": lambda means, T, norm: LeastLoaded(means.size, norm=norm),
    "phases, known source": lambda means, T, norm: LoadSharer(
        means.size, T, norm=norm, means=means
    ),
    "phases": lambda means, T, norm: LoadSharer(means.size, T, norm=norm),
    "phases, no horizon": lambda means, T, norm: LoadSharer(means.size, norm=norm),
}


def draw_loads(source: str, steps: int, random: np.random.Generator) -> Array:
    """Return loads of 0 or 1, which vary most among loads in [0, 1] with these means."""
    means = np.tile(MEANS[source], (steps, 1))
    chance = random.random(means.shape)
    if source in ("two machines", "correlated"):  # one draw for all, mirrored for every other
        chance[:, 0::2], chance[:, 1::2] = chance[:, :1], 1 - chance[:, :1]
    if source == "changing":  # the known source is then the first half's
        means[steps // 2 :] = MEANS[source][::-1]
    return (chance < means).astype(float)


def _regrets(job: tuple[str, int, int]) -> Array:
    """Return one seed's mean regret, by norm and algorithm."""
    source, horizon, seed = job
    random = np.random.default_rng([seed, horizon])
    regrets = np.zeros((len(NORMS), len(ALGORITHMS)))
    for _ in range(DRAWS):
        loads = draw_loads(source, horizon, random)
        for (i, norm), (j, make) in product(
            enumerate(NORMS.values()), enumerate(ALGORITHMS.values())
        ):
            sharer = make(MEANS[source], horizon, norm)
            for row in loads:
                sharer.observe(row)
            regrets[i, j] += sharer.regret() / DRAWS
    return regrets


def run(out: Path, options: Options) -> list[Result]:
    horizons = HORIZONS[:2] if options.quick else HORIZONS
    jobs = list(product(MEANS, horizons, range(options.seeds)))
    shape = (len(MEANS), len(horizons), options.seeds, len(NORMS), len(ALGORITHMS))
    regrets = np.reshape(parallel(_regrets, jobs, options, "sharing"), shape)

    results = []
    figure = Figure(figsize=(12, 6.2), layout="constrained")
    grid = figure.subplots(len(NORMS), len(MEANS), sharex=True, sharey=True, squeeze=False)
    for (i, norm), (j, source) in product(enumerate(NORMS), enumerate(MEANS)):
        for k, algorithm in enumerate(ALGORITHMS):
            curve = regrets[j, :, :, i, k]
            results += [
                Result.of(f"{norm}, {source}, T = {T}", algorithm, seeds)
                for T, seeds in zip(horizons, curve, strict=True)
            ]
            style = "o-" if algorithm.startswith("phases") else "x--"
            grid[i, j].plot(horizons, curve.mean(axis=1), style, label=algorithm, markersize=4)
        grid[i, j].set(title=f"{source}, {norm}", xscale="log")
        grid[i, j].grid(alpha=0.3)
    grid[0, 0].set_yscale("symlog", linthresh=1)
    grid[0, 0].set_ylim(bottom=0)
    figure.supylabel("mean regret (linear below 1)")
    for axes in grid[-1]:
        axes.set_xlabel("steps T")
    figure.suptitle(" ", fontsize=18)  # room for the legend, also before Matplotlib 3.7
    figure.legend(grid[0, 0].lines, ALGORITHMS, loc="upper center", ncol=len(ALGORITHMS))
    figure.savefig(out / "sharing.png", dpi=80)
    return results
