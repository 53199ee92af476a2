"""Shorthand for the baseline that most tests compare with."""

from scream_ros.control.algorithms import make_controller


def plain(system, Q, R, **options):
    return make_controller("lqr", system, Q=Q, R=R, **options)
