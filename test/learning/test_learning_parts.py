import numpy as np
import pytest

from scream_ros.errors import ScreamError
from scream_ros.learning import Ball, Box, OperatorNormBalls
from scream_ros.learning.descent import Descent
from scream_ros.learning.ensemble import Ensemble
from scream_ros.learning.hedge import Hedge


def operator_norms(points, shape):
    return np.linalg.norm(points.reshape(-1, *shape), 2, axis=(2, 3))


@pytest.mark.parametrize(
    ("domain", "gauge"),
    [
        (Ball(3, 2), lambda points: np.linalg.norm(points, axis=1) / 2),
        (Box([-1, 2], [1, 6]), lambda points: np.abs((points - [0, 4]) / [1, 2]).max(axis=1)),
        (
            OperatorNormBalls([2, 1], 2, 2),
            lambda points: (operator_norms(points, (2, 2, 2)) / [2, 1]).max(axis=1),
        ),
        (
            OperatorNormBalls([2, 1], 1, 3),
            lambda points: (operator_norms(points, (2, 1, 3)) / [2, 1]).max(axis=1),
        ),
    ],
    ids=["ball", "box", "matrices", "rows"],
)
def test_projection_gives_the_nearest_point_of_the_set(domain, gauge):
    scales = np.geomspace(0.1, 100, 300)[:, None]
    points = np.random.default_rng(0).normal(size=(300, domain.size)) * scales
    projected, inside = domain.project(points), gauge(points) <= 1
    assert inside.any()
    assert projected[inside] == pytest.approx(points[inside])
    assert gauge(projected[~inside]) == pytest.approx(1)
    # No point of a convex set lies beyond the plane through the nearest point.
    between = projected[None, :] - projected[:, None]
    assert np.einsum("ik,ijk->ij", points - projected, between).max() < 1e-9
    assert 0.95 < np.linalg.norm(between, axis=2).max() / domain.diameter < 1 + 1e-9
    assert domain.project(points[-1]) == pytest.approx(projected[-1])


@pytest.mark.parametrize(
    "make",
    [
        lambda: Ball(0),
        lambda: Ball(2, np.nan),
        lambda: Box([0, 1], [1, 1]),
        lambda: Box([0, 0], [1, np.inf]),
        lambda: OperatorNormBalls([1, 0], 2, 2),
        lambda: OperatorNormBalls([], 2, 2),
    ],
)
def test_empty_or_unbounded_domains_are_refused(make):
    with pytest.raises(ScreamError):
        make()


def test_descent_takes_one_gradient_or_one_for_each_learner():
    descent = Descent(Box([-1], [1]), np.array([0.1, 10]))
    descent.update(np.array([2.0]))
    assert descent.decisions.ravel() == pytest.approx([-0.2, -1])
    descent.update(np.array([[1.0], [-0.05]]))
    assert descent.decisions.ravel() == pytest.approx([-0.3, -0.5])


def test_hedge_weighs_by_the_exponential_of_the_total_loss():
    losses = np.random.default_rng(0).normal(size=(50, 3))
    hedge = Hedge(np.array([3.0, 2, 1]), rate=0.2)
    for row in losses:
        hedge.update(row)
    expected = np.array([3, 2, 1]) * np.exp(-0.2 * losses.sum(axis=0))
    assert hedge.weights == pytest.approx(expected / expected.sum())


def test_a_learner_comes_back_from_a_weight_too_small_for_a_float():
    hedge = Hedge(np.ones(2), rate=1)
    hedge.update(np.array([1e5, 0]))
    hedge.update(np.array([0, 1e5]))
    assert hedge.weights == pytest.approx([0.5, 0.5])


def test_sharing_keeps_a_floor_under_every_weight():
    hedge = Hedge(np.ones(2), rate=1, share=0.01)
    hedge.update(np.array([1e5, 0]))
    assert hedge.weights == pytest.approx([0.005, 0.995])


@pytest.mark.parametrize(("moved", "distance"), [(None, 5), (np.array([0, 2.0]), 2)])
def test_a_learner_pays_for_its_move_in_the_round_that_it_plays_it(moved, distance):
    ensemble = Ensemble(np.zeros((2, 2)), Hedge(np.ones(2), rate=0.1), switching=3)
    decisions = np.array([[0.0, 0], [3, 4]])
    ensemble.update(np.zeros(2), decisions, moved)
    assert ensemble.decision == pytest.approx([1.5, 2])
    ensemble.update(np.zeros(2), decisions)
    assert ensemble.decision == pytest.approx(decisions[1] / (1 + np.exp(0.1 * 3 * distance)))
