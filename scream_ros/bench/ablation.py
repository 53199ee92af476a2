"""What each addition to the paper's controller buys: the cost with that one part taken out."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from scream_ros.bench.charts import OURS, bars
from scream_ros.bench.disturbances import cartpole_trials
from scream_ros.bench.generality import noisy_tone_bob
from scream_ros.bench.results import Result
from scream_ros.bench.robustness import CASES_PER_SEED, flawed_cases, flawed_shares, summary
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import total
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.models.lqr import lqr
from scream_ros.safety.supervisor import RULES
from scream_ros.simulation.rig import Hardware

SHORT, MIDDLE, LONG = DEFAULT.forecasters
VARIANTS = {
    OURS: DEFAULT,
    "no forecasters": replace(DEFAULT, forecasters=()),
    "no short memory": replace(DEFAULT, forecasters=(MIDDLE, LONG)),
    "no middle memory": replace(DEFAULT, forecasters=(SHORT, LONG)),
    "no long memory": replace(DEFAULT, forecasters=(SHORT, MIDDLE)),
    "no gradient learners": replace(DEFAULT, steps=()),
    "plain taps only": replace(DEFAULT, plain_taps=7, slow_taps=()),
    "no look-ahead": replace(DEFAULT, look_ahead=False),
    "no switching cost": replace(DEFAULT, switching=0.0),
    "no delay estimate": replace(DEFAULT, estimate_delay=False),
    "no supervisor": replace(DEFAULT, supervised=False),
}


def run(out: Path, options: Options) -> list[Result]:
    trials = cartpole_trials(options)
    bob, problem = trials["tone-bob"], trials["tone-bob"].problem
    trials["tone-bob, sensor noise"] = replace(noisy_tone_bob(0.01), steps=bob.steps)
    late = replace(bob.scenario, hardware=Hardware(delay=0.03))
    trials["tone-bob, undeclared delay"] = replace(bob, scenario=late)
    soft = {**problem.options, "K": lqr(problem.plant.system, problem.Q, 100 * problem.R)[0]}
    trials["tone-bob, a softer K"] = replace(bob, problem=replace(problem, options=soft))
    jobs = [
        replace(each, seed=seed)
        for trial in trials.values()
        for each in (
            trial.under("lqr"),
            *(trial.under("scream", tuning=tuning) for tuning in VARIANTS.values()),
        )
        for seed in range(options.seeds)
    ]
    costs = np.reshape(parallel(total, jobs, options, "ablation"), (len(trials), -1, options.seeds))
    results = [
        Result.of(name, variant, cost / row[0])
        for name, row in zip(trials, costs, strict=True)
        for variant, cost in zip(VARIANTS, row[1:], strict=True)
    ]
    bars(results, out / "ablation.png")
    return results + _rules(options)


def _rules(options: Options) -> list[Result]:
    """Take out one rule of the supervisor at a time, on robots with flaws."""
    tunings = {"every rule": DEFAULT} | {f"no {r}": replace(DEFAULT, without=(r,)) for r in RULES}
    job = partial(flawed_shares, tunings=list(tunings.values()))
    cases = flawed_cases(CASES_PER_SEED * options.seeds, options)
    rows = [row for row in parallel(job, cases, options, "rules") if row]
    return [
        Result(f"flawed robots, {name}", *figure)
        for name, outcomes in zip(tunings, zip(*rows), strict=True)
        for figure in summary(outcomes).items()
    ]
