"""An installed copy works away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = """
from scream_ros.simulation.demos import DEMOS
from scream_ros.simulation.share import find_file
from scream_ros.simulation.world import make_world
print(make_world(DEMOS["arm"]).robot.path, find_file("cartpole", "sim", ".urdf"), sep="\\n")
"""


def test_an_installed_copy_finds_its_files_and_its_programs(tmp_path):
    pytest.importorskip("setuptools", minversion="70.1")
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    pip = (sys.executable, "-m", "pip", "install", "--quiet", *offline)
    subprocess.run([*pip, f"--prefix={prefix}", source], check=True)
    shutil.rmtree(source)
    package = next(prefix.rglob("*-packages/scream_ros"))

    def output(*command):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    for line in output(sys.executable, "-c", PROGRAM).splitlines():
        assert Path(line).is_relative_to(prefix)
    for node in ("controller", "watchdog", "simulator"):
        assert f"scream-ros {node}" in output(
            next(prefix.rglob(f"lib/scream_ros/{node}")), "--help"
        )
    ours = {p.relative_to(ROOT / "scream_ros") for p in (ROOT / "scream_ros").rglob("*.*")}
    assert not {p for p in ours if p.suffix != ".pyc" and not (package / p).exists()}
    shared = next(prefix.rglob("share/scream_ros"))
    for folder in ("launch", "config", "sim"):
        ours = {p.relative_to(ROOT) for p in (ROOT / folder).rglob("*.*") if p.suffix != ".pyc"}
        assert not {p for p in ours if not (shared / p).exists()}
