"""The trial of the learned term, and the savings that shadow mode refuses to state."""

import numpy as np
import pytest
from live_robot import cart_pole
from played import SYSTEM, Played
from scipy.stats import ttest_1samp

from scream_ros.errors import ScreamError
from scream_ros.runtime import events
from scream_ros.runtime.trial import PAIRS, Saving, Trial, saving_of


def test_the_interval_ends_where_a_paired_t_test_begins_to_reject():
    on, off = np.random.default_rng(0).gamma(5, [[1], [3]], (2, 12))
    saving = Saving.of(on, off)
    assert saving.share == pytest.approx(1 - on.sum() / off.sum())
    assert saving.low < saving.share < saving.high
    for end in (saving.low, saving.high):
        assert ttest_1samp(on - (1 - end) * off, 0).pvalue == pytest.approx(0.05)


def test_too_little_or_too_wild_a_trial_claims_nothing():
    assert Saving.of(np.ones(3), np.ones(3)) is None
    assert Saving.of(np.zeros(8), np.zeros(8)) is None
    assert Saving.of(np.ones(5), np.array([1.0, 1, 1, 1, 100])).low == -np.inf


def test_the_interval_covers_the_truth_under_a_cycle_in_step_with_the_blocks():
    covered = 0
    for seed in range(60):
        trial, random, step = Trial(0.25, 1.0, 1.0, seed), np.random.default_rng(seed), 0
        while not trial.over:
            load = (1.5 + np.sin(step * np.pi / 16) + step / 200) * random.exponential()
            trial.count(np.zeros(1), load * (1 - 0.4 * trial.authority))
            step += 1
        saving = saving_of(trial.pairs)
        covered += saving.low < 0.4 < saving.high
    assert covered >= 54


def fly(played, x, steps):
    """Under a tone on the bob. Returns the commands and the cost of each step."""
    commands, costs = [], []
    while steps():
        u = played.step(*x)
        commands.append(u[0])
        costs.append(x**2 @ [100, 100, 1, 1] + 0.01 * u[0] ** 2)
        x[:] = SYSTEM.step(x, u) + 0.02 * np.sin(6 * played.time) * np.eye(4)[3]
    return np.array(commands), np.array(costs)


def for_(count):
    return iter(range(count, -1, -1)).__next__


def test_a_trial_measures_the_true_saving_without_a_jolt():
    plain, played = Played(cart_pole({"controller.algorithm": "lqr"})), Played(cart_pole())
    x = np.zeros(4)
    without = fly(plain, np.zeros(4), for_(1500))[1][-1047:].mean()
    before, costs = fly(played, x, for_(2500))
    assert "trial started" in played.post(events.StartTrial)
    trial = played.runtime.tuning.trial
    during, _ = fly(played, x, lambda: len(trial.pairs) < 4)
    assert "s to go" in played.post(events.StartTrial) and played.runtime.tuning.trial is trial
    assert saving_of(trial.pairs).share == pytest.approx(
        1 - costs[-1047:].mean() / without, abs=0.03
    )
    for commands in (before[-1000:], during):
        assert np.abs(np.diff(commands, 2)).max() < 0.05 * np.abs(during).max()
    assert len(trial.pairs) < PAIRS


@pytest.mark.parametrize("event", [(events.Tune, False, 0.8), (events.Forget,), (events.Disarm,)])
def test_an_operator_ends_a_trial_and_the_authority_comes_back(event):
    played, x = Played(cart_pole({"controller.authority": 0.8})), np.zeros(4)
    fly(played, x, for_(300))
    played.post(events.StartTrial)
    fly(played, x, lambda: played.controller.authority > 0)
    played.post(*event)
    if event[0] is not events.Disarm:
        assert played.controller.authority == 0
        fly(played, x, for_(101))
    assert (played.runtime.tuning.trial.over, played.controller.authority) == (True, 0.8)


def test_a_trial_needs_the_robot():
    with pytest.raises(ScreamError, match="armed and controlling"):
        Played(cart_pole(), shadow=True).post(events.StartTrial)


@pytest.mark.parametrize("error", [0.0, 0.01])
def test_the_shadow_states_no_saving_when_the_sensors_disagree(error):
    shadow, x, K = Played(cart_pole(), shadow=True), np.zeros(4), cart_pole().make_controller().K
    for step in range(600):
        read = x + np.array([error * np.sin(0.07 * step), 0, 0, 0])
        shadow.step(*read)
        shadow.post(events.OtherCommand, (-K @ read).tolist())
        x = SYSTEM.step(x, 0.3 * np.sin(0.04 * step) - K @ read)
    comparison = shadow.runtime.comparison
    assert (comparison.saving is None) == bool(error)
    assert ("disagree" if error else "RMS error in") in comparison.verdict()
