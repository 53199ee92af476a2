"""The manual works as printed: its Python runs, its commands parse, and its links resolve."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from scream_ros.cli.main import parse
from scream_ros.config.document import flatten
from scream_ros.config.file import load_robot

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.M | re.S)

# What a reader is expected to have at hand: for every page, and then for single pages.
CARTPOLE = """
import numpy as np
from scream_ros.models.lqr import lqr
from scream_ros.simulation.plants import CartPole
system = CartPole().linear(0.01).system
A, B, dt, Q, R = system.A, system.B, system.dt, np.diag([100.0, 100, 1, 1]), np.array([[0.01]])
K, x, u = lqr(system, Q, R)[0], np.zeros(4), np.zeros(1)
"""
GIVEN = {
    "python.md": "readings, setpoint, position = np.zeros(4), np.zeros(4), 0.0",
    "identification.md": """
random, k = np.random.default_rng(0), 10
probe = np.repeat(random.choice([-1.0, 1.0], (600, 1)), 5, axis=0)
x, u = np.zeros((3001, 4)), np.zeros((3000, 1))
for t in range(3000):
    u[t] = probe[t] - K @ x[t]
    x[t + 1] = A @ x[t] + B @ (u[t] + 0.01 * random.standard_normal())
x = x[:-1]
""",
}


def blocks(page, *languages):
    """Yield the code of each fenced block, padded so that it keeps the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    for match in FENCED.finditer(text):
        if match[2] in languages:
            code = re.sub(f"(?m)^{match[1]}", "", match[3])
            yield "\n" * text.count("\n", 0, match.start(3)) + code


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, *languages))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


@pages_with("python")
def test_the_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "config" / "pendulum.yaml", "robot.yaml")
    names = {}
    exec(CARTPOLE + GIVEN.get(page.name, ""), names)
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), names)


@pages_with("sh", "bash")
def test_the_commands_have_the_options_that_they_are_given(page):
    pytest.importorskip("rosbags", reason="needs the `replay` extra")
    script = "".join(blocks(page, "sh", "bash")).replace("\\\n", "")
    for line in re.findall(r"^(?:\w+=\S+ )*scream-ros ([^&|>\n]*)", script, re.M):
        words = shlex.split(line, comments=True)
        assert parse(words).subcommand == words[0]
    for name in re.findall(r"ros2 launch scream_ros (\S+)", script):
        assert (ROOT / "launch" / name).is_file()


@pages_with("yaml")
def test_the_robot_files_load_and_their_excerpts_have_real_keys(page, tmp_path):
    for text in blocks(page, "yaml"):
        document = yaml.safe_load(text)
        if "dt" in document:
            (tmp_path / "robot.yaml").write_text(text, encoding="utf-8")
            assert load_robot(tmp_path / "robot.yaml", need_model=False).dt > 0
        elif document.keys() & {"state", "command", "safety", "limits", "trim", "sharing"}:
            assert flatten(document)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in anchors, f"{path}#{anchor}"
