"""All that can happen to a running controller. Times are seconds on a steady clock."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from scream_ros.runtime.design import Design


class Sample(NamedTuple):
    """A whole state, as the sampler's row. It reached this computer at the time `arrived`."""

    time: float
    arrived: float
    row: Sequence[float]


class BadState(NamedTuple):
    """The second unusable state message in a row, or a later one."""

    time: float
    cause: str


class Reference(NamedTuple):
    """Trim's reference, with NaN for an axis that the message does not name."""

    time: float
    arrived: float
    values: Sequence[float]


class Trajectory(NamedTuple):
    """A trajectory for trim to follow, in place of the last. One without points stops it."""

    time: float
    start: float = 0.0  # seconds from now to the time that `times` count from
    axes: Sequence[int] = ()  # the axis of each column
    times: Sequence[float] = ()
    positions: Sequence[Sequence[float]] = ()
    velocities: Sequence[Sequence[float]] = ()  # a point that gives none has an empty row
    accelerations: Sequence[Sequence[float]] = ()


class Tick(NamedTuple):
    """Time has passed. One comes every `safety.tick`, unless the process hangs."""

    time: float


class Enable(NamedTuple):
    """The enable topic has allowed or forbidden motion."""

    time: float
    allowed: bool


class OtherCommand(NamedTuple):
    """A command that is not ours has appeared on the command topic."""

    time: float
    values: Sequence[float]


class OtherPublishers(NamedTuple):
    """These other nodes now have a publisher on the command topic."""

    time: float
    names: Sequence[str]


class Claim(NamedTuple):
    """A controller's heartbeat. Of two that want a robot, the higher `rank` keeps it."""

    time: float
    sender: str
    term: int  # −1 makes no claim; 0 waits to command; a commander's is above all that it has heard
    safe: Sequence[float] | None  # what a watchdog is to send; None while there is nothing to guard

    @property
    def rank(self) -> tuple[int, str]:
        return self.term, self.sender


class Guard(NamedTuple):
    """A watchdog's heartbeat."""

    time: float
    sender: str
    watching: Sequence[str]  # the controllers whose claims it hears
    sending: Sequence[float]  # the safe command that it is repeating, if it is


class Activate(NamedTuple):
    """The lifecycle's activation: into shadow mode, or to command."""

    time: float
    shadow: bool


class Deactivate(NamedTuple):
    time: float


class Arm(NamedTuple):
    """Leave shadow mode, unless another controller is publishing commands."""

    time: float


class TakeOver(NamedTuple):
    """Arm the moment the other controller stops."""

    time: float


class Disarm(NamedTuple):
    """Send the safe command and go back to shadow mode; or in trim, pass the reference through."""

    time: float


class Reset(NamedTuple):
    """Clear a latched fault."""

    time: float


class Forget(NamedTuple):
    """Forget what was learned. The actuators' wear is kept."""

    time: float


class StartTrial(NamedTuple):
    """Measure the saving by switching the learned term on and off, or say how far that has come."""

    time: float


class Tune(NamedTuple):
    """The settings that may change while it runs. An `authority` of None leaves that as it is."""

    time: float
    frozen: bool
    authority: float | None


class ModelFound(NamedTuple):
    """Exploration has ended with a model, and this design is ready to take over."""

    time: float
    design: Design


Event = (
    Sample | BadState | Tick | Enable | OtherCommand | OtherPublishers | Claim | Guard | Activate
    | Deactivate | Arm | TakeOver | Disarm | Reset | Forget | Tune | ModelFound | Reference
    | Trajectory | StartTrial
)  # fmt: skip
