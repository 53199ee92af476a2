import numpy as np
import pytest

pytest.importorskip("matplotlib")
pytest.importorskip("tqdm")

from scream_ros.bench import paper
from scream_ros.bench.paper_control import DiagonalCost, Pendulum
from scream_ros.bench.paper_growth import Distance
from scream_ros.bench.paper_online import G, SquaredError, regression
from scream_ros.bench.runner import Options


def test_a_quick_run_gives_every_algorithm_a_figure_and_three_plots(tmp_path):
    results = paper.run(tmp_path, Options(seeds=1, jobs=1, quick=True))
    means = {(result.scenario, result.algorithm): result.mean for result in results}
    assert np.isfinite(list(means.values())).all()
    for name in ("OGD.Control", "Ader.Control", "Scream.Control", "ScreamControl"):
        assert 0.5 < means["linear plant, abrupt, searched: share of fixed gain", name] < 2
    for name in ("OGD", "Ader", "Scream", "Lazy Scream"):
        loss, switching, total = (
            means[f"online, α = 1, paper's tuning: {part}", name]
            for part in ("loss", "switching", "total")
        )
        assert loss + switching == pytest.approx(total)
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_the_experiments_gradients_match_finite_differences():
    point, other, nudge = np.random.default_rng(0).normal(size=(3, 3))
    nudge *= 1e-6
    for loss in (SquaredError(other, 0.3), Distance(other)):
        change = loss(point + nudge) - loss(point - nudge)
        assert 2 * loss.gradient(point) @ nudge == pytest.approx(change)
    cost = DiagonalCost(np.abs(other))
    change = cost(*np.split(point + nudge, [2])) - cost(*np.split(point - nudge, [2]))
    assert 2 * np.concatenate(cost.gradient(*np.split(point, [2]))) @ nudge == pytest.approx(change)


def test_the_regression_keeps_its_gradient_bound():
    losses, targets = regression(500, 5, seed=0)
    assert len(np.unique(targets, axis=0)) == 5
    assert max(np.linalg.norm(loss.gradient(loss.features)) for loss in losses) <= G


def test_the_pendulum_is_identified_well_enough_to_learn_on():
    learned, fixed = (
        Pendulum(3000).trial(name, setting, seed=0)[0, 1500:].sum()
        for name, setting in (("Scream.Control", (0.1, 8.0)), ("fixed gain", None))
    )
    assert learned < 0.95 * fixed
