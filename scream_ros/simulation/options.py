"""The options of a simulation, declared once for the command line and the launch files."""

import argparse
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from scream_ros.config.document import blamed_on
from scream_ros.config.values import flag, to_float
from scream_ros.control.algorithms import ALGORITHMS
from scream_ros.errors import ScreamError


def _option(default: Any, value: str, meaning: str) -> Any:
    return field(default=default, metadata={"metavar": value, "help": meaning})


@dataclass(frozen=True)
class Options:
    """Empty text leaves the choice to the demo."""

    config: str = _option("", "FILE", "a robot file, or the name of a shipped one")
    plant: str = _option(
        "",
        "KIND",
        "linear (the robot file's model), cartpole or pybullet; for trim: servos, iiwa, base, "
        "belt or quadrotor",
    )
    scenario: str = _option("", "FILE", "a scenario file, or the name of a shipped one")
    csv: str = _option("", "FILE", "the record for a scenario that plays one, such as quake")
    seed: str = _option("", "N", "the seed of all noise, in place of the scenario's")
    duration: float = _option(120.0, "S", "simulated seconds; 0 runs until Ctrl-C")
    lockstep: bool = _option(False, "", "publish /clock, and step as fast as commands come")
    plot: str = _option(
        "", "FILE", "draw the run: .png, .svg, .pdf, or .gif for a cart-pole or iiwa"
    )
    force: bool = _option(False, "", "replace the plot if it exists")
    algorithm: str = _option("", "NAME", f"one of {', '.join(ALGORITHMS)}")
    identify: bool = _option(False, "", "withhold the model: explore, estimate it, then control")
    record: str = _option("", "DIR", "record a rosbag2 MCAP into this new folder")
    namespace: str = _option("", "NAME", "the nodes' namespace")
    gui: bool = _option(True, "", "show a window, if there is a display")

    def __post_init__(self) -> None:
        if not 0 <= self.duration < 1e9:
            raise ScreamError(f"duration: must be seconds from 0 to 1e9, not {self.duration}")
        if self.seed and not self.seed.isdecimal():
            raise ScreamError(f"seed: must be a whole number from zero, not {self.seed!r}")
        if self.algorithm and self.algorithm.lower() not in ALGORITHMS:
            raise ScreamError(
                f"algorithm: {self.algorithm!r} is not one of {', '.join(ALGORITHMS)}"
            )

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        """Pick the options out of parsed arguments, or out of a launch file's texts."""
        read: dict[type, Any] = {bool: lambda value: flag(value, {}), float: to_float, str: str}
        given: dict[str, Any] = {}
        for name, option in OPTIONS.items():
            with blamed_on(name):
                given[name] = read[type(option.default)](values.get(name, option.default))
        return cls(**given)

    def words(self, names: Iterable[str]) -> list[str]:
        """Return these options as command-line arguments."""
        values = {name: getattr(self, name) for name in names}
        return [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in values.items()
            if value is not False and value != ""
        ]


OPTIONS = {option.name: option for option in fields(Options)}
SIMULATOR_OPTIONS = (
    "config", "plant", "scenario", "csv", "seed", "duration", "lockstep", "plot", "force",
)  # fmt: skip


def add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    for name in names:
        option = OPTIONS[name]
        if option.type is bool:
            parser.add_argument(f"--{name}", action="store_true", help=option.metadata["help"])
        else:
            parser.add_argument(f"--{name}", default=option.default, **option.metadata)
