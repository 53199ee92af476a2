"""Measure the figures of docs/replay.md: `accuracy`, `check`, or `scale HOURS`."""

import argparse
import itertools
import json
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scream_ros.bags.decoding import standard_types
from scream_ros.bags.writer import BagWriter
from scream_ros.compensation.compensator import Compensator
from scream_ros.config.file import load_robot
from scream_ros.control.algorithms import make_controller
from scream_ros.control.baseline import Baseline
from scream_ros.control.clairvoyant import clairvoyant
from scream_ros.control.controller import Controller
from scream_ros.replay.check import check_model
from scream_ros.replay.clocks import Stream
from scream_ros.replay.example import START, write_step
from scream_ros.replay.pairing import pair
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.share import find_file

CONFIG = find_file("pendulum", "config")
ROBOT = load_robot(CONFIG)
SCENARIOS = ("tone-cart", "tone-bob", "sweep", "steps", "gust", "white")
NOISE = (1e-4, 3e-4, 3e-3, 1e-2)


class Dither(Compensator):
    """A random ±2 N."""

    def __init__(self, feedback, seed):
        super().__init__(feedback)
        self._random = np.random.default_rng(seed)

    def propose(self, w, x, setpoint):
        return self._random.choice([-2.0, 2.0], 1)


def dithered(seed):
    baseline = Baseline(ROBOT.system, ROBOT.Q, ROBOT.R, u_max=ROBOT.u_max)
    return Controller(baseline, Dither(baseline.feedback, seed))


def run(plant, controller, scenario, seconds=120, seed=0, noise=0.0):
    forces = load_scenario(scenario).sample(plant, round(seconds / ROBOT.dt), seed)
    with closing(plant):
        return simulate(Rig(plant, Hardware(noise=noise), seed), controller, forces), forces


def total(record):
    return record.cost(ROBOT.Q, ROBOT.R).sum()


def command(folder):
    bag, out = Path(folder, "bag"), Path(folder, "out")
    return [sys.executable, "-m", "scream_ros", "replay", bag, "--config", CONFIG, "--out", out]


def predicted(record):
    with TemporaryDirectory() as folder:
        with closing(BagWriter(Path(folder, "bag"))) as bag:
            for t, (x, u) in enumerate(zip(record.y, record.u)):
                write_step(bag, ROBOT, t, x, u)
        subprocess.run(command(folder), check=True, capture_output=True)
        return json.loads(Path(folder, "out", "summary.json").read_text())["cost"]


def accuracy():
    """Predicted costs against direct runs."""
    from scream_ros.simulation.bullet import BulletCartPole

    print("scenario     linear: LQR  clairvoyant   PyBullet: Scream.Control")
    for scenario in SCENARIOS:
        gentle = make_controller("lqr", ROBOT.system, Q=ROBOT.Q, R=30 * ROBOT.R)
        record, forces = run(CartPole().linear(), gentle, scenario)
        cost = predicted(record)
        lqr = total(run(CartPole().linear(), ROBOT.make_controller("lqr"), scenario)[0])
        w = forces @ CartPole().linear().E.T
        limit = clairvoyant(ROBOT.system, ROBOT.Q, ROBOT.R, w)[2].sum()
        under_lqr, live = (
            run(BulletCartPole(CartPole(), ROBOT.dt), ROBOT.make_controller(name), scenario)[0]
            for name in ("lqr", "scream")
        )
        scream = predicted(under_lqr)["scream"] / total(live)
        errors = cost["lqr"] / lqr - 1, cost["clairvoyant"] / limit - 1, scream - 1
        print(f"{scenario:10}", *(f"{error:+13.3%}" for error in errors), flush=True)


def check():
    """The model check's verdicts on 30 s logs, with and without sensor noise."""
    plants = {
        "right": CartPole(),
        "cart 30% heavier": CartPole(cart_mass=1.3),
        "pole 30% longer": CartPole(length=0.65),
    }
    controllers = {
        "LQR": lambda seed: ROBOT.make_controller("lqr"),
        "Scream.Control": lambda seed: ROBOT.make_controller("scream"),
        "LQR with dither": dithered,
    }
    for (title, make), (truth, plant) in itertools.product(controllers.items(), plants.items()):
        verdicts = Counter()
        for seed, (scenario, noise) in enumerate(itertools.product(SCENARIOS, (0.0, NOISE))):
            record, _ = run(plant.linear(), make(seed), scenario, 30, seed, noise)
            times = ROBOT.dt * np.arange(len(record.y))
            log = pair(Stream(times, record.y), Stream(times, record.u), ROBOT.dt)
            verdicts[check_model(log, ROBOT, only_feedback=title == "Scream.Control").verdict] += 1
        print(f"{title:16} {truth:17}", dict(verdicts), flush=True)


def scale(hours):
    """Time and memory on a log of pure feedback at 100 Hz, with a VGA image every second."""
    record, _ = run(CartPole().linear(), ROBOT.make_controller("lqr"), "tone-bob")
    store, kind = standard_types(), "sensor_msgs/msg/Image"
    header = store.types["std_msgs/msg/Header"](
        store.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    pixels = np.arange(480 * 640 * 3).astype(np.uint8)
    image = store.types[kind](header, 480, 640, "rgb8", 0, 1920, pixels)
    picture = bytes(store.serialize_cdr(image, kind))
    with TemporaryDirectory() as folder:
        with closing(BagWriter(Path(folder, "bag"))) as bag:
            steps = range(round(hours * 3600 / ROBOT.dt))
            for t, (x, u) in zip(steps, itertools.cycle(zip(record.y, record.u))):
                write_step(bag, ROBOT, t, x, u)
                if t % 100 == 0:
                    bag.write("camera", kind, picture, START + t * 10**7)
        began, peak = time.monotonic(), 0
        with subprocess.Popen(command(folder)) as process:
            while process.poll() is None:
                peak = max(peak, resident(process.pid))
                time.sleep(0.05)
        seconds, usage = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        size = Path(folder, "out", "report.html").stat().st_size
    print(f"{hours:g} h: {seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU,", end=" ")
    print(f"{max(peak, 1024 * usage.ru_maxrss) / 1e6:.0f} MB at most, report {size / 1e6:.1f} MB")


def resident(pid):
    """Bytes of memory that a process and its children hold now."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    return pages * resource.getpagesize() + sum(map(resident, children))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["accuracy", "check", "scale"])
    parser.add_argument("hours", type=float, nargs="?", default=1)
    args = parser.parse_args()
    {"accuracy": accuracy, "check": check, "scale": lambda: scale(args.hours)}[args.figure]()
