"""Online convex optimisation with switching cost or with memory, in changing environments."""

from scream_ros.learning.algorithms import OGD, Ader, LazyScream, Learner, Scream
from scream_ros.learning.domains import Ball, Box, Domain, OperatorNormBalls
from scream_ros.learning.problem import Problem
from scream_ros.learning.regret import Loss, dynamic_regret, path_length, play

__all__ = [
    "OGD",
    "Ader",
    "Ball",
    "Box",
    "Domain",
    "LazyScream",
    "Learner",
    "Loss",
    "OperatorNormBalls",
    "Problem",
    "Scream",
    "dynamic_regret",
    "path_length",
    "play",
]
