"""Data flows one way: a layer imports only from those before it, and only nodes know ROS."""

import ast
from pathlib import Path

import pytest

import scream_ros

LAYERS = (
    "learning", "models", "estimation", "compensation", "safety", "trim", "control",
    "identification", "sharing", "config", "storage", "runtime", "bags",
    "simulation", "nodes", "replay", "bench", "cli",
)  # fmt: skip


def imports(layer):
    for path in (Path(scream_ros.__file__).parent / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield path.name, node.module
            elif isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    banned = [f"scream_ros.{later}" for later in LAYERS[LAYERS.index(layer) + 1 :]]
    banned += [] if layer == "nodes" else ["rclpy"]
    banned += {
        "safety": ["scream_ros.compensation"],
        "compensation": ["scream_ros.models.limits"],
    }.get(layer, [])
    assert not [each for each in imports(layer) if each[1].startswith(tuple(banned))]
