"""What each addition to the paper's controller buys: the cost with that one part taken out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scream_ros.bench import rules
from scream_ros.bench.charts import OURS, bars
from scream_ros.bench.disturbances import cartpole_trials
from scream_ros.bench.generality import arm_with_encoders, noisy_tone_bob, soft_tone_bob
from scream_ros.bench.results import Result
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
    return results + rules.run(options)
