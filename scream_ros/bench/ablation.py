"""What each addition to the paper's controller buys: the cost with that one part taken out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bench.cases import Case, draw
from scream_ros.bench.charts import OURS, bars
from scream_ros.bench.disturbances import cartpole_trials
from scream_ros.bench.flawed import FlawedCase, draw_flawed
from scream_ros.bench.generality import arm_with_encoders, noisy_tone_bob, soft_tone_bob
from scream_ros.bench.results import Result
from scream_ros.bench.robustness import cost, flawed_shares
from scream_ros.bench.runner import Options, parallel
from scream_ros.bench.trial import total
from scream_ros.compensation.tuning import DEFAULT
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.rig import Hardware

SHORT, MIDDLE, LONG = DEFAULT.forecasters
VARIANTS = {
    OURS: DEFAULT,
    "no resonators": replace(DEFAULT, resonators=False),
    "no long memory": replace(DEFAULT, long_memory=False),
    "no short forecaster": replace(DEFAULT, forecasters=(MIDDLE, LONG)),
    "no middle forecaster": replace(DEFAULT, forecasters=(SHORT, LONG)),
    "no long forecaster": replace(DEFAULT, forecasters=(SHORT, MIDDLE)),
    "plain taps only": replace(DEFAULT, plain_taps=7, slow_taps=()),
    "no look-ahead": replace(DEFAULT, look_ahead=False),
    "no delay estimate": replace(DEFAULT, estimate_delay=False),
    "no supervisor": replace(DEFAULT, supervised=False),
}
# Each rule guards against something rare, which a sample of a few hundred robots would miss.
NEEDED_BY: dict[str, tuple[Callable[[int, float], Case | FlawedCase], int]] = {
    "stiction": (draw, 572),
    "hard stops": (draw_flawed, 10095),
    "consistency": (draw_flawed, 10189),
    "hidden limits": (draw_flawed, 11082),
    "anti-windup": (draw_flawed, 10047),
}


def run(out: Path, options: Options) -> list[Result]:
    trials = cartpole_trials(options)
    bob = trials["tone-bob"]
    trials["tone-bob, sensor noise"] = replace(noisy_tone_bob(0.01), steps=bob.steps)
    late = replace(bob.scenario, hardware=Hardware(delay=0.03))
    trials["tone-bob, undeclared delay"] = replace(bob, scenario=late)
    trials["tone-bob, a softer K"] = replace(soft_tone_bob(), steps=bob.steps)
    trials["blows"] = replace(bob, scenario=load_scenario("blows"))
    trials["arm with encoders"] = replace(arm_with_encoders(), steps=bob.steps)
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
        Result.of(name, variant, spent / row[0])
        for name, row in zip(trials, costs, strict=True)
        for variant, spent in zip(VARIANTS, row[1:], strict=True)
    ]
    bars(results, out / "ablation.png")
    return results + _rules(options)


def _rules(options: Options) -> list[Result]:
    """Take out one rule of the supervisor at a time, on a robot that is known to need it."""
    jobs = [(rule, options.quick) for rule in NEEDED_BY]
    return [
        Result(f"{rule}, on case {NEEDED_BY[rule][1]}", variant, share)
        for rule, shares in zip(NEEDED_BY, parallel(_with_and_without, jobs, options, "rules"))
        for variant, share in zip(("with the rule", "without it"), shares)
    ]


def _with_and_without(job: tuple[str, bool]) -> list[float]:
    rule, quick = job
    family, number = NEEDED_BY[rule]
    case = family(number, 2.0 if quick else 40.0)
    tunings = DEFAULT, replace(DEFAULT, without=(rule,))
    if isinstance(case, FlawedCase):
        return [outcome.cost for outcome in flawed_shares(case, tunings)]
    return [cost(case, "scream", tuning=tuning) / cost(case, "lqr") for tuning in tunings]
