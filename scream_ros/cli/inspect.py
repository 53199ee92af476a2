"""List a bag's topics with their rates, gaps, joint names and numeric fields."""

import argparse
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path

from scream_ros.bags.bag import Bag
from scream_ros.cli.options import add_types
from scream_ros.config.file import write_robot
from scream_ros.errors import ScreamError
from scream_ros.files import protect_inputs, refuse_overwrite
from scream_ros.replay.following import find_following
from scream_ros.replay.starter import model_starter, trim_starter
from scream_ros.replay.survey import Survey, survey

MOST_FIELDS = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="a rosbag2 folder, or an .mcap, .db3 or .bag file")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a starter robot file")
    parser.add_argument(
        "--mode",
        choices=("trim", "model"),
        help="the kind of that file (default: trim if the bag shows a reference being followed)",
    )
    add_types(parser)
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def run(args: argparse.Namespace) -> None:
    refuse_overwrite([args.out] if args.out else [], args.force)
    bag = Bag(args.bag, args.types)
    protect_inputs([args.out] if args.out else [], bag.files)
    surveys = survey(bag)
    ends = [time for found in surveys if found.times for time in (found.times[0], found.times[-1])]
    seconds = max(ends, default=0) - min(ends, default=0)
    count = sum(len(found.times) for found in surveys)
    print(f"{bag.path}: {count} messages on {len(surveys)} topics, over {seconds:.1f} s")
    for note in bag.notes:
        print(note)
    width = shutil.get_terminal_size().columns
    for found in surveys:
        print(f"\n{_printable(found.topic.name)}  {_printable(found.topic.type)}")
        for line in map(_printable, _details(found)):
            print(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="    "))
    if args.out:
        print("\n" + _printable(_propose(bag, surveys, args.out, args.mode)))


def _propose(bag: Bag, surveys: list[Survey], out: Path, mode: str | None) -> str:
    following = None if mode == "model" else find_following(bag, surveys)
    if following:
        write_robot(out, *trim_starter(following))
        return (
            f"{following.state.topic.name} follows {following.reference.topic.name}, about "
            f"{following.lag:.2g} s behind. Wrote {out} for trim, which needs no model: check its "
            "guesses. For a file with a model instead, add --mode model."
        )
    if mode == "trim":
        raise ScreamError("no trim file can be guessed: no state in the bag follows a reference")
    write_robot(out, *model_starter(surveys))
    return f"Wrote {out}. Check its guesses, then add a model."


def _details(found: Survey) -> Iterator[str]:
    line = f"{len(found.times)} messages"
    period, logged, gaps = found.period, found.logged_period, found.gaps
    if period:
        line += f" at {1 / period:.4g} Hz"
        if logged and abs(period / logged - 1) > 0.02:
            line += f" by their stamps, {1 / logged:.4g} Hz in the log"
        line += f"; gaps: {len(gaps)}, the longest {max(gaps):.3g} s" if gaps else "; no gaps"
    yield line
    if found.problem and found.times:
        yield found.problem
    if found.joints:
        yield "joints: " + ", ".join(found.joints)
    if fields := found.fields:
        more = f", and {len(fields) - MOST_FIELDS} more" if len(fields) > MOST_FIELDS else ""
        yield "fields: " + ", ".join(fields[:MOST_FIELDS]) + more


def _printable(text: str) -> str:
    """Names come from the bag, and must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]
