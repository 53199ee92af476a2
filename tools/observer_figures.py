"""Print what encoders that give positions only cost the cart-pole, with and without the observer.

Each figure is a share of the cost of LQR with exact sensors.
"""

import numpy as np

from scream_ros.config.file import load_robot, revised, robot_from_mapping
from scream_ros.runtime.design import Design
from scream_ros.simulation.file import load_scenario
from scream_ros.simulation.loop import simulate
from scream_ros.simulation.plants import CartPole
from scream_ros.simulation.rig import Hardware, Rig
from scream_ros.simulation.share import find_file

SECONDS = 60
ENCODERS = Hardware(quantum=[1e-4, 2 * np.pi / 4096, 0, 0], positions_only=True)


class Policy:
    def __init__(self, robot):
        _, self.estimator, self.law, _ = Design.of(robot)
        self.learn = self.law.learn

    def act(self, y):
        u = self.law.act(self.estimator.read([1, *y]))
        self.estimator.advance(u)
        return u


def cost(scenario, rate, algorithm, hardware, differences=False):
    changes = {"dt": 1 / rate, "safety": None, "controller.algorithm": algorithm}
    document = revised(load_robot(find_file("pendulum", "config")).document, changes)
    robot, plant = robot_from_mapping(document), CartPole().linear(1 / rate)
    policy = Policy(robot)
    if differences:
        modelless = robot_from_mapping(revised(document, {"model": None}), need_model=False)
        policy.estimator.observer = modelless.make_observer()
    forces = load_scenario(scenario).sample(plant, SECONDS * rate, 0)
    run = simulate(Rig(plant, hardware), policy, forces, envelope=[2, 0.8, np.inf, np.inf])
    return np.inf if run.fell else run.cost(robot.Q, robot.R).sum()


def main():
    print("| Scenario | Rate | Controller | Exact sensors | Differences | Observer |")
    print("|---|---|---|---|---|---|")
    for scenario, rate in [("tone-bob", 100), ("steps", 100), ("tone-bob", 1000)]:
        unit = cost(scenario, rate, "lqr", None)
        for algorithm in ("lqr", "scream"):
            cases = [(None, False), (ENCODERS, True), (ENCODERS, False)]
            shares = [f"{cost(scenario, rate, algorithm, *case) / unit:.2f}" for case in cases]
            print("|", " | ".join([scenario, f"{rate} Hz", algorithm, *shares]), "|", flush=True)


if __name__ == "__main__":
    main()
