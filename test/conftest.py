"""Fixtures that every layer's tests share."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness import Ros, free_domain

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before anything imports NumPy
os.environ.setdefault("MPLBACKEND", "Agg")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public bags, logs and records, which the project does not ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def ros(tmp_path, monkeypatch):
    """A node in a free domain that stays on this machine; see harness.Ros."""
    pytest.importorskip("rclpy", reason="needs ROS 2, or the `jazzy` extra")
    from scream_ros.simulation.domain import MIDDLEWARES, private_environment

    if os.environ.get("RMW_IMPLEMENTATION") not in MIDDLEWARES:
        monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)  # ROS's default stays local
    with free_domain() as domain:
        monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
        for name, value in private_environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))
        monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros_home"))
        with closing(Ros(tmp_path)) as harness:
            yield harness
