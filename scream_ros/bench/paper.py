"""The paper's experiments, under its own tuning and under an equal search for each algorithm."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scream_ros.arrays import Array
from scream_ros.bench.paper_control import Linear, Pendulum
from scream_ros.bench.paper_growth import growth
from scream_ros.bench.paper_online import Online
from scream_ros.bench.paper_plots import POINTS, Curves, plot_control, plot_online
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel

Experiment = Online | Linear | Pendulum
Trial = tuple[Experiment, str, Any, int]  # with the algorithm, its setting and the seed
ALPHAS = (0.1, 1.0, 2.0)
SEARCH_SEED = 10_000  # no reported run has it


def _accumulated(trial: Trial) -> Array:
    """Return the running sums of a trial's rows, at `POINTS` even intervals."""
    experiment, algorithm, setting, seed = trial
    paid = experiment.trial(algorithm, setting, seed)
    return paid.reshape(len(paid), POINTS, -1).sum(axis=2).cumsum(axis=1)


def _run_all(trials: Sequence[Trial], options: Options, title: str) -> dict[Trial, Array]:
    distinct = list(dict.fromkeys(trials))
    return dict(zip(distinct, parallel(_accumulated, distinct, options, title), strict=True))


def _search(experiments: Sequence[Experiment], options: Options) -> dict[tuple[str, str], Any]:
    """Return each algorithm's best setting in each experiment. All try the same ones."""
    tried = {
        (each.name, algorithm): [
            (each, algorithm, setting, SEARCH_SEED)
            for setting in (each.grid[-2:] if options.quick else each.grid)
        ]
        for each in experiments
        for algorithm in each.algorithms
    }
    sums = _run_all([trial for trials in tried.values() for trial in trials], options, "search")
    return {
        key: min(trials, key=lambda t: sums[t][:, -1].sum())[2] for key, trials in tried.items()
    }


def run(out: Path, options: Options) -> list[Result]:
    rounds, steps = (1000, 300) if options.quick else (50_000, 10_000)
    online = [Online(alpha, rounds) for alpha in ALPHAS]
    control: list[Experiment] = [Linear("gradual", steps), Linear("abrupt", steps), Pendulum(steps)]
    experiments = [*online, *control]
    best = _search(experiments, options)
    trials = {
        (tuning, each.name, algorithm): [
            (each, algorithm, settings.get((each.name, algorithm)), seed)
            for seed in range(options.seeds)
        ]
        for tuning, settings in (("paper's tuning", {}), ("searched", best))
        for each in experiments
        for algorithm in (*each.algorithms, *each.references)
    }
    sums = _run_all([trial for seeds in trials.values() for trial in seeds], options, "runs")

    curves: Curves = {}
    for (tuning, name, algorithm), seeds in trials.items():
        panel = curves.setdefault(tuning, {}).setdefault(name, {})
        panel[algorithm] = np.array([sums[trial] for trial in seeds])
    plot_online(out / "paper_online.png", curves, [each.name for each in online], rounds)
    plot_control(out / "paper_control.png", curves, [each.name for each in control], steps)

    results = []
    for tuning, panels in curves.items():
        for name, panel in panels.items():
            for algorithm, runs in panel.items():
                ends = runs[:, :, -1]
                if "fixed gain" in panel:
                    figures = {"share of fixed gain": ends / panel["fixed gain"][:, :, -1]}
                else:
                    figures = {"loss": ends[:, 0], "switching": ends[:, 1]}
                for figure, values in {**figures, "total": ends.sum(axis=1)}.items():
                    results.append(Result.of(f"{name}, {tuning}: {figure}", algorithm, values))
    for each in experiments:
        for algorithm in each.algorithms:
            for knob, value in zip(each.searched, np.ravel(best[each.name, algorithm])):
                results.append(Result(f"{each.name}, setting: {knob}", algorithm, float(value)))
    return results + growth(out, options)
