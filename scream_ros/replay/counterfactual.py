"""Controllers run in closed loop on a log's disturbances."""

import multiprocessing
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from scream_ros.config.description import Robot
from scream_ros.control.closed_loop import ClosedLoop
from scream_ros.replay.disturbance_log import Block, Clairvoyant, DisturbanceLog, Trace

PEERS = ("lqr", "integral", "observer")
WORTH_A_PROCESS = 50_000  # steps
STATUSES = 2000  # how often the learners' weights are noted over the whole log


class Rollout:
    """A controller in closed loop, with its limits and its delay."""

    def __init__(self, loop: ClosedLoop) -> None:
        self.loop, self.controller = loop, loop.controller

    def run(self, block: Block, status_every: int = 0) -> Trace:
        """Carry on through a block. If the robot is lost, it is put back on its recorded state."""
        loop, controller = self.loop, self.controller
        x, cost = np.empty_like(block.w), np.empty(len(block.w))
        u = np.empty((len(x), controller.system.inputs))
        falls, fallen, statuses = 0, False, []
        for t, w in enumerate(block.w):
            if fallen or t in block.restarts:
                loop.restart(block.x[t])
            elif t in block.gaps:
                controller.gap(block.gaps[t])
            x[t] = loop.x
            u[t], spent = loop.advance(w, None if block.setpoint is None else block.setpoint[t])
            cost[t] = spent
            fallen = not spent <= block.lost_at
            falls += fallen
            if status_every and t % status_every == 0:
                status = controller.status()
                statuses.append([t, status.fade, *status.weights])
        return Trace(x, u, cost, falls, np.array(statuses) if statuses else None)


class Comparison:
    """Runs every controller over the log; on a long one, the peers get a second process."""

    def __init__(self, disturbances: DisturbanceLog) -> None:
        self.disturbances = disturbances
        robot = disturbances.robot
        own = ["scream", robot.algorithm]
        self._away = [
            name for name in PEERS if name not in own and disturbances.steps > WORTH_A_PROCESS
        ]
        names = dict.fromkeys([*PEERS, *own])
        self.names = ["recorded", *names, "clairvoyant"]
        self.rollouts = _rollouts_of(robot, [name for name in names if name not in self._away])

    def run(self, blocks: list[slice]) -> Iterator[tuple[slice, dict[str, Trace]]]:
        """Yield each block's rows and every trace over them."""
        disturbances, limit = self.disturbances, Clairvoyant(self.disturbances)
        every = 1 + disturbances.steps // STATUSES
        spawn = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, spawn, _prepare, (disturbances.robot, self._away)) as pool:
            for rows in blocks:
                block = disturbances.block(rows)
                away = pool.submit(_run_peers, block) if self._away else None
                traces = {
                    name: rollout.run(block, every if name == "scream" else 0)
                    for name, rollout in self.rollouts.items()
                }
                traces |= {"recorded": disturbances.recorded(rows), "clairvoyant": limit.run(rows)}
                traces |= away.result() if away else {}
                yield rows, {name: traces[name] for name in self.names}


def _rollouts_of(robot: Robot, names: list[str]) -> dict[str, Rollout]:
    return {name: Rollout(ClosedLoop(robot.make_controller(name))) for name in names}


_rollouts: dict[str, Rollout] = {}  # of the second process


def _prepare(robot: Robot, names: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process to handle
    _rollouts.update(_rollouts_of(robot, names))


def _run_peers(block: Block) -> dict[str, Trace]:
    return {name: rollout.run(block) for name, rollout in _rollouts.items()}
