"""Disturbances that repeat, scored in the second minute, when there has been time to learn them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bench.charts import OURS, bars
from scream_ros.bench.plants import cartpole
from scream_ros.bench.results import Result
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import Trial, tuned
from scream_ros.simulation.file import CYCLES, load_scenario
from scream_ros.simulation.scenario import Scenario
from scream_ros.simulation.signals import Cycle, Tones

TAKEN = "share of removable cost taken"


def second_half(trial: Trial) -> float:
    return float(trial.costs()[trial.steps // 2 :].sum())


def periods(scenario: Scenario) -> list[float]:
    """Return the sources' true periods at the start, without those of their harmonics."""
    signals = [force.signal for force in scenario.forces]
    found = [each.period for each in signals if isinstance(each, Cycle)]
    found += [1 / each.frequencies[0] for each in signals if isinstance(each, Tones)]
    return [p for p in found if not any(q > p and abs(q / p - round(q / p)) < 1e-6 for q in found)]


def run(out: Path, options: Options, observers: list[dict[str, float]]) -> list[Result]:
    """`observers` are the settings that the observer may choose from."""
    choices: dict[tuple[str, str], list[Trial]] = {}
    for name in ("blows",) if options.quick else CYCLES:
        trial = Trial(cartpole(), load_scenario(name), 1200 if options.quick else 12_000)
        told = [{"periods": periods(trial.scenario), "gain": gain} for gain in (0.3, 0.6, 1.0)]
        choices |= {
            (name, "LQR"): [trial.under("lqr")],
            (name, "Observer"): [trial.under("observer", **each) for each in observers],
            (name, "Repetitive control"): [trial.under("repetitive", told=each) for each in told],
            (name, OURS): [trial],
            (name, "Clairvoyant"): [trial.under("clairvoyant")],
        }
    entries = tuned(choices, second_half, options)
    jobs = [replace(each, seed=seed) for each in entries.values() for seed in range(options.seeds)]
    spent = np.reshape(parallel(second_half, jobs, options, "cycles"), (len(entries), -1))
    costs, results = dict(zip(entries, spent, strict=True)), []
    for name, algorithm in costs:
        lqr, ours, limit = (costs[name, each] for each in ("LQR", OURS, "Clairvoyant"))
        results.append(Result.of(name, algorithm, costs[name, algorithm] / lqr))
        if algorithm == "Clairvoyant":
            results.append(Result.of(name, TAKEN, (lqr - ours) / (lqr - limit)))
    bars([each for each in results if each.algorithm != TAKEN], out / "cycles.png")
    return results
