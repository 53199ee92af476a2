"""Options that several commands share."""

import argparse
from pathlib import Path


def add_types(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--types",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of .msg files, for types that neither the bag nor the workspace defines",
    )
