"""Work out from a bag what Scream.Control and its peers would have cost on the same run."""

import argparse
import math
from pathlib import Path

from scream_ros.bags.bag import Bag
from scream_ros.cli.options import add_types
from scream_ros.config.description import Robot
from scream_ros.config.file import load_robot
from scream_ros.errors import ScreamError
from scream_ros.files import protect_inputs, refuse_overwrite
from scream_ros.replay.check import check_model
from scream_ros.replay.log import read_log
from scream_ros.replay.recorded import (
    identified_robot,
    ran_on_feedback,
    recorded_robot,
    recorded_trials,
)
from scream_ros.replay.results import FILES, replay
from scream_ros.replay.trim_log import read_trim_log
from scream_ros.replay.trim_report import replay_trim
from scream_ros.replay.verdict import table, verdict
from scream_ros.replay.verify import TOLERANCE, verify
from scream_ros.runtime.trial import describe
from scream_ros.storage.policy import Policy
from scream_ros.storage.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=Path, help="a rosbag2 folder, or an .mcap, .db3 or .bag file")
    add(
        "--config", type=Path, metavar="FILE", help="the robot file; the node's recordings hold one"
    )
    add("--out", type=Path, metavar="DIR", help=f"where to write {', '.join(FILES)}")
    add("--force", action="store_true", help="replace earlier results")
    add("--namespace", default="", help="the robot's namespace, if the bag has several")
    add_types(parser)
    add("--start", type=float, default=0.0, metavar="S", help="skip the first S seconds")
    add("--end", type=float, default=math.inf, metavar="S", help="stop S seconds into the bag")
    add("--save-state", type=Path, metavar="FILE", help="save what was learned, for the robot")
    add("--verify", action="store_true", help="check that a node's recording repeats exactly")


def run(args: argparse.Namespace) -> None:
    if args.out is None and (args.save_state or not args.verify):
        raise ScreamError("--out: is missing; name a folder for the report")
    if not 0 <= args.start < args.end:
        raise ScreamError("--start: must be at least 0, and less than --end")
    results = [args.out / name for name in FILES] if args.out else []
    results += [args.save_state] if args.save_state else []
    robot = load_robot(args.config, need_model=False) if args.config else None
    bag = Bag(args.bag, args.types)
    protect_inputs(results, [*bag.files, *filter(None, [args.config])])
    refuse_overwrite(results, args.force)
    robot = robot or recorded_robot(bag)
    if robot is None:
        raise ScreamError("--config: is missing; scream-ros inspect BAG --out FILE starts one")
    if args.verify:
        _verify(bag, robot)
    if args.out and robot.trim:
        _replay_trim(bag, robot, args)
    elif args.out:
        _replay(bag, robot if robot.model else identified_robot(bag) or robot, args)


def _verify(bag: Bag, robot: Robot) -> None:
    result = verify(bag, robot)
    print(*bag.notes, sep="\n", end="\n" * bool(bag.notes))
    if result.first_mismatch:
        raise ScreamError(
            f"the commands differ from step {result.first_mismatch} of {result.steps} on, by up to "
            f"{result.largest:.3g}: was it recorded with another robot file or release?"
        )
    print(f"All {result.steps} commands repeat within {TOLERANCE:g}.", end=" ")
    print(f"The largest difference is {result.largest:.3g}.")


def _replay_trim(bag: Bag, robot: Robot, args: argparse.Namespace) -> None:
    if args.save_state:
        raise ScreamError("--save-state: trim learns on the robot itself, by exploring it")
    namespace = args.namespace or bag.namespace(robot.sources[0].topic)
    log = read_trim_log(bag, robot, namespace, (args.start, args.end))
    for pairs in recorded_trials(bag):
        print(f"Measured in a trial: {describe(pairs, robot.names)}.")
    print(*replay_trim(log, robot, args.out, bag.path.resolve().name), sep="\n")
    print(f"Report: {args.out / FILES[0]}")


def _replay(bag: Bag, robot: Robot, args: argparse.Namespace) -> None:
    namespace = args.namespace or bag.namespace(robot.sources[0].topic)
    for channel in (*robot.sources, robot.command):  # a missing topic is the first thing to mend
        bag.find(channel.topic, namespace)
    robot.make_controller("lqr")  # and a missing model the second, before any long reading
    log = read_log(bag, robot, namespace, (args.start, args.end))
    check = check_model(log, robot, only_feedback=ran_on_feedback(bag) and log.setpoint is None)
    title, trials = bag.path.resolve().name, recorded_trials(bag)
    summary, controller = replay(log, robot, check, args.out, title, trials)
    print(*verdict(summary), "", sep="\n")
    rows = table(summary)
    width, *widths = (max(map(len, column)) + 1 for column in zip(*rows))
    for title, *figures in rows:
        print(title.ljust(width), *map(str.rjust, figures, widths))
    print("", *summary["notes"], f"Report: {args.out / FILES[0]}", sep="\n")
    if args.save_state:
        wrong = summary["model_check"] == "contradicted" or summary["sensors_disagree"]
        if wrong or summary["falls"][robot.algorithm]:
            raise ScreamError(f"{args.save_state} was not written: what was learned is unsound")
        Store(args.save_state).save(Policy.of(robot, controller), {})
        print(f"Learned state: {args.save_state}. Name it as controller.learned_state to use it.")
