"""`scream-ros replay` on bags of known plants, against simulations written out here."""

import csv
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from bag_making import JOINTS, WALL, floats, joint_state, make, rows, write
from scipy.linalg import solve_discrete_are

pytest.importorskip("plotly")

from scream_ros.cli.main import main
from scream_ros.config.file import load_robot
from scream_ros.replay.sensitivity import wrong_plants
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.plants import CartPole
from scream_ros.storage.store import Store

PLANT = CartPole().linear(0.01)
A, B = PLANT.system.A, PLANT.system.B
Q, R = np.diag([100.0, 100, 1, 1]), np.array([[0.01]])
START = np.array([0.1, 0.05, 0, 0])


def gain(R):
    P = solve_discrete_are(A, B, Q, R)
    return np.linalg.solve(R + B.T @ P @ B, B.T @ P @ A)


K, OTHER = gain(R), gain(30 * R)


def disturbances(steps, scenario="tone-bob"):
    return load_scenario(scenario).sample(PLANT, steps, 0) @ PLANT.E.T


def simulate(K, w, dither=0.0, delay=0, r=None, A=A, B=B):
    x, u = np.tile(START, (len(w) + 1, 1)), np.zeros((len(w) + delay, 1))
    signs = np.random.default_rng(0).choice([-1, 1], len(w))
    for t in range(len(w)):
        u[t] = -K @ (x[t] if r is None else x[t] - r[t]) + dither * signs[t]
        x[t + 1] = A @ x[t] + B @ u[t - delay] + w[t]
    return x[:-1], u[: len(w)]


def cost(x, u):
    return np.sum(x @ Q * x) + np.sum(u @ R * u)


def least_cost(w, r=0):
    """By dynamic programming: the cost to go is xᵀPx + 2qᵀx + c, with nothing at the end."""
    P, q, c = np.zeros((4, 4)), np.zeros(4), 0.0
    for push, wanted in zip(w[::-1], (r + 0 * w)[::-1]):
        g, inverse = P @ push + q, np.linalg.inv(R + B.T @ P @ B)
        c += push @ (g + q) - g @ B @ inverse @ B.T @ g + wanted @ Q @ wanted
        closed = A - B @ inverse @ B.T @ P @ A
        P, q = Q + A.T @ P @ closed, closed.T @ g - Q @ wanted
        P = (P + P.T) / 2
    return START @ P @ START + 2 * q @ START + c


@pytest.fixture
def replay(tmp_path):
    def run(messages, *options, status=0, **settings):
        robot = {"dt": 0.01, "state": {"joints": JOINTS}, "cost": {"Q": Q.tolist(), "R": [0.01]}}
        robot |= {"model": {"A": A.tolist(), "B": B.tolist()}, **settings}
        config, bag, out = tmp_path / "robot.yaml", tmp_path / "bag", tmp_path / "out"
        config.write_text(yaml.safe_dump(robot))
        if messages:
            write(bag, messages)
        arguments = ["replay", bag, "--config", config, "--out", out, *options]
        assert main(list(map(str, arguments))) == status
        summary = out / "summary.json"
        return json.loads(summary.read_text()) if summary.exists() else None

    return run


def test_costs_match_direct_simulations_and_feedback_confirms_nothing(replay, tmp_path):
    w = disturbances(3000)
    x, u = simulate(OTHER, w)
    summary = replay(rows(x, u))
    assert summary["steps"] == 3000 and summary["notes"] == []
    assert summary["cost"]["recorded"] == pytest.approx(cost(x, u), rel=1e-9)
    assert summary["cost"]["lqr"] == pytest.approx(cost(*simulate(K, w)), rel=1e-9)
    assert summary["cost"]["clairvoyant"] == pytest.approx(least_cost(w), rel=0.01)
    assert summary["cost"]["clairvoyant"] < summary["cost"]["scream"] < summary["cost"]["lqr"] / 2
    assert summary["model_check"] == "unverifiable"
    assert (
        summary["verdict"].startswith("If your model is right") and "30% off" in summary["verdict"]
    )
    low, high = summary["saving_range"]["recorded"]
    assert low <= summary["saving"]["recorded"] <= high and low < high
    for variant in summary["wrong_models"]:  # LQR on the wrong plant, under its own disturbances
        plant = wrong_plants(PLANT.system)[variant["plant"]]
        pushes = np.roll(x, -1, axis=0) - x @ plant.A.T - u @ plant.B.T
        direct = cost(*simulate(K, pushes, A=plant.A, B=plant.B))
        assert variant["lost"] or variant["cost"]["lqr"] == pytest.approx(direct, rel=1e-9)

    series = np.genfromtxt(tmp_path / "out" / "series.csv", delimiter=",", names=True)
    assert np.allclose(series["wcart_to_polevelocity"][:-1], w[:-1, 3], atol=1e-7)
    assert series["costscream"].sum() == pytest.approx(summary["cost"]["scream"], rel=1e-5)


def test_the_wrong_plants_include_a_pole_of_another_length():
    plant, other = wrong_plants(PLANT.system)["even axes × 0.7"], CartPole(length=0.5 / 0.7)
    assert np.allclose(plant.A, other.linear().system.A, rtol=1e-3, atol=1e-7)
    assert np.allclose(plant.B, other.linear().system.B, rtol=1e-3)


@pytest.mark.parametrize("scenario", ["tone-bob", "gust"])
def test_a_right_model_is_confirmed_under_strong_coloured_disturbances(replay, tmp_path, scenario):
    messages = rows(*simulate(K, disturbances(3000, scenario), dither=2))
    messages = [row for i, row in enumerate(messages) if i % 194]  # one state in 97 is lost
    assert replay(messages, "--save-state", tmp_path / "state.npz")["model_check"] == "confirmed"
    robot = load_robot(tmp_path / "robot.yaml")
    fresh, started = robot.make_controller(), robot.make_controller()
    assert "starts from" in Store(tmp_path / "state.npz").restore_policy(robot, started)
    assert any(not np.array_equal(v, started.snapshot()[k]) for k, v in fresh.snapshot().items())


def test_a_long_log_is_checked_on_stretches_of_it(replay, monkeypatch):
    monkeypatch.setattr("scream_ros.replay.check.SAMPLE", 3000)
    monkeypatch.setattr("scream_ros.replay.check.STRETCHES", 2)
    assert replay(rows(*simulate(K, disturbances(4000), dither=2)))["model_check"] == "confirmed"


def test_a_wrong_model_is_contradicted_and_no_saving_is_stated(replay, tmp_path):
    messages = rows(*simulate(K, disturbances(3000), dither=2, B=1.6 * B))
    summary = replay(messages, "--save-state", tmp_path / "state.npz", status=1)
    assert summary["model_check"] == "contradicted" and "would have" not in summary["verdict"]
    assert summary["saving"] == {"recorded": None, "lqr": None}
    assert all(summary["cost"][name] > 0 for name in ("recorded", "lqr", "scream", "clairvoyant"))
    assert not (tmp_path / "state.npz").exists()


@pytest.mark.parametrize("log_time", [6 * 10**9, 0])
def test_lost_samples_and_a_reset_leave_no_trace_in_the_disturbance(replay, tmp_path, log_time):
    x, u = simulate(K, disturbances(500))
    first = [row for i, row in enumerate(rows(x, u)) if i // 2 % 100 != 50]
    again = [(topic, time + log_time, message) for topic, time, message in rows(x, u)]
    summary = replay(first + again)
    assert (summary["steps"], summary["segments"]) == (995, 7)
    assert summary["cost"]["lqr"] == pytest.approx(summary["cost"]["recorded"], rel=1e-9)
    w = np.loadtxt(tmp_path / "out" / "series.csv", delimiter=",", skiprows=1)[:, 2:6]
    assert (abs(w) <= 1.001 * abs(disturbances(500)).max(axis=0)).all()


def test_delay_operating_point_and_wrapping_are_taken_out(replay, tmp_path):
    w = disturbances(400)
    x, u = simulate(OTHER, w, delay=2)
    x[:, 1] = x[:, 1] % (2 * np.pi) - np.pi  # upright is ±π
    point = {"state": [0, np.pi, 0, 0], "command": [3]}
    state = {"joints": JOINTS, "wrap": [JOINTS[1]]}
    replay(rows(x, u + 3, prefix="/robot1"), delay=0.02, operating_point=point, state=state)
    found = np.loadtxt(tmp_path / "out" / "series.csv", delimiter=",", skiprows=1)[:-1, 2:6]
    assert np.allclose(found, w[:-1], atol=1e-7)


def test_setpoints_are_followed_and_not_taken_for_disturbances(replay):
    w, r = disturbances(2000), np.outer(np.arange(2000) >= 700, [0.5, 0, 0, 0])
    x, u = simulate(K, w, r=r)
    messages = list(rows(x, u))
    messages.insert(1400, ("/goal", messages[1400][1] - 1000, floats(r[-1])))
    messages.sort(key=lambda row: row[0])  # topic by topic, as a converter may write them
    summary = replay(messages, setpoint={"topic": "goal"})
    assert summary["cost"]["recorded"] == pytest.approx(cost(x - r, u))
    assert summary["cost"]["lqr"] == pytest.approx(cost(x - r, u), rel=1e-4)
    assert summary["cost"]["clairvoyant"] == pytest.approx(least_cost(w, r), rel=0.02)


def test_a_weak_or_stopped_actuator_is_not_taken_for_a_disturbance(replay, tmp_path):
    w = disturbances(400)
    x, u = simulate(K, w, B=0.8 * B)
    messages = []
    for t, (state, command) in enumerate(zip(*[rows(x, u)] * 2)):
        state[2].effort = np.array([0.8 * u[t - 1, 0], 0])
        messages += [("/go", state[1], make("std_msgs/Bool", t < 300)), state, command]
    summary = replay(messages, effort={"joints": JOINTS[:1]}, enable={"topic": "go"})
    assert summary["steps"] == 300 and "not enabled" in summary["notes"][0]
    found = np.loadtxt(tmp_path / "out" / "series.csv", delimiter=",", skiprows=1)[:-1, 2:6]
    assert np.allclose(found, w[:299], atol=1e-7)


def test_joints_from_two_publishers_without_velocities(replay):
    w = disturbances(1500)
    x, u = simulate(K, w)
    messages = []
    for t, (position, angle, *_) in enumerate(x):
        time = (t + 1) * 10**7
        messages += [
            ("/joint_states", WALL + time, joint_state(time, [7, angle], names=["a", JOINTS[1]])),
            ("/joint_states", WALL + time + 9, joint_state(time, [position], names=JOINTS[:1])),
            ("/commands", WALL + time + 999, floats(u[t])),
        ]
    summary = replay(messages)
    assert summary["steps"] == 1500 and "estimated" in summary["notes"][0]
    assert summary["cost"]["lqr"] == pytest.approx(cost(x, u), rel=0.15)


def test_a_controller_that_would_lose_the_robot_is_named(replay):
    summary = replay(rows(*simulate(K, disturbances(1000))), limits={"u_max": [0.2]})
    assert summary["falls"]["scream"] > 0 and summary["saving"]["recorded"] is None
    assert "lost the robot" in summary["verdict"] and "exceed the limits" in summary["notes"][0]


def test_a_robot_at_rest_and_a_tiny_bag_give_a_report(replay):
    summary = replay(rows(np.zeros((3, 4)), np.zeros((3, 1))))
    assert summary["cost"]["lqr"] == 0 and "nothing to save" in summary["verdict"]


def test_blocks_and_the_second_process_change_nothing(replay, monkeypatch):
    messages = [r for i, r in enumerate(rows(*simulate(OTHER, disturbances(900)))) if i != 700]
    whole = replay(messages)["cost"]
    monkeypatch.setattr("scream_ros.replay.overview.BLOCK", 70)
    monkeypatch.setattr("scream_ros.replay.overview.MOST_POINTS", 100)
    monkeypatch.setattr("scream_ros.replay.counterfactual.WORTH_A_PROCESS", 0)
    assert replay(None, "--force")["cost"] == pytest.approx(whole, rel=1e-7)


def test_earlier_results_stay_and_a_part_can_be_chosen(replay, capsys):
    before = replay(rows(*simulate(K, disturbances(300))))
    assert replay(None, "--start", 1, status=1) == before
    assert "--force" in capsys.readouterr().err
    assert replay(None, "--force", "--start", 0.995, "--end", 1.995)["steps"] == 100


def test_a_missing_topic_or_joint_gets_one_line(replay, capsys, tmp_path):
    assert not replay(rows(*simulate(K, disturbances(9))), status=1, command={"topic": "efforts"})
    assert re.fullmatch(r".*/efforts; it has /commands, /joint_states\n", capsys.readouterr().err)
    assert not replay(None, status=1, state={"joints": [JOINTS[0], "elbow"]})
    assert re.fullmatch(r".*elbow.*cart_to_pole.*\n", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


def test_names_stay_text_and_the_page_needs_no_network(replay, tmp_path):
    names = ["</script><img src=x>$bag", '=1+1,"x"']
    x, u = simulate(K, disturbances(100))
    messages = [(t, time, m) for t, time, m in rows(x, u, names=names)]
    messages[10][2].velocity = np.zeros(0)  # so that a note names the joints
    replay(messages, state={"joints": names})
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<img src=x>" not in page and "&lt;/script&gt;&lt;img src=x&gt;$bag" in page
    assert not re.search(r"<(script|link)[^>]*(src|href)=", page)
    with (tmp_path / "out" / "series.csv").open() as file:
        header = next(csv.reader(file))
    assert f"w.{names[1]}.position" in header and all(name[0].isalpha() for name in header)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_draws_every_plot_and_shows_names_as_text(replay, tmp_path):
    names = ["<b>bold</b> &amp;", "pole"]
    replay(rows(*simulate(K, disturbances(100)), names=names), state={"joints": names})
    flags = "headless disable-gpu no-first-run disable-background-networking disable-sync dump-dom"
    flags += " virtual-time-budget=9000 disable-component-update disable-quic"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", f"--user-data-dir={tmp_path / 'profile'}"]
    command += [*(f"--{flag}" for flag in flags.split()), (tmp_path / "out/report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    assert len(re.findall(r'<div id="\w+" class="js-plotly-plot"', page)) == 7
    assert ">&lt;b&gt;bold&lt;/b&gt; &amp;amp;.position</text>" in page


def test_the_example_runs_as_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["example", "try", "--duration", "30"]) == 0
    assert main(capsys.readouterr().out.splitlines()[-1].split()[1:]) == 0
    assert "confirms your model" in capsys.readouterr().out
    assert main(["example", "try"]) == 1


@pytest.mark.parametrize("noise", [{}, {"noise": [1e-4, 3e-4, 3e-3, 1e-2]}])
def test_sensors_that_contradict_each_other_void_the_saving(replay, tmp_path, noise):
    error = np.outer(0.03 * np.sin(0.05 * np.arange(801)), [1, 0, 0, 0])
    x, u = simulate(K, 0.2 * disturbances(800) + error[1:] - error[:-1] @ A.T)
    saved = tmp_path / "learned.npz"
    summary = replay(rows(x, u), "--save-state", saved, status=1, state={"joints": JOINTS, **noise})
    assert summary["sensors_disagree"] == "slider_to_cart.position" and not saved.exists()
    assert summary["saving"] == {"recorded": None, "lqr": None}
    assert "disagree" in summary["verdict"] and "% less" not in summary["verdict"]


def test_errors_are_given_in_the_robots_units_and_no_input_is_replaced(replay, tmp_path, capsys):
    x, u = simulate(K, disturbances(300))
    errors = replay(rows(x, u))["rms_error"]
    assert list(errors["recorded"].values()) == pytest.approx(np.sqrt(np.mean(x**2, axis=0)))
    for name in ("robot.yaml", "bag/bag.mcap", "bag/metadata.yaml", "out/summary.json"):
        before = (tmp_path / name).read_bytes()
        replay(None, "--force", "--save-state", tmp_path / name, status=1)
        assert "name another file" in capsys.readouterr().err
        assert (tmp_path / name).read_bytes() == before
