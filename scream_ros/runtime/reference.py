"""Trim's reference: the values that came last, or a trajectory that is being played."""

from __future__ import annotations

import math

import numpy as np

from scream_ros.arrays import Array
from scream_ros.config.description import Robot
from scream_ros.runtime import events
from scream_ros.runtime.path import Path
from scream_ros.runtime.resampler import Resampler
from scream_ros.runtime.trim_law import nearest

STREAM = 10  # messages in quick succession, after which a silence means that their sender is gone
COMING = 0.5  # seconds after a trajectory's arrival in which it is played even without states
PULL = 0.05  # the share of its distance from the states' time that the clock makes up in a step


class Reference:
    """A trajectory's clock counts the samples, so it keeps the robot's time without its jitter.

    Attributes:
        values: The reference of this step. It may be used only while nothing is `lacking`.
        shift: What moves a streamed position to the time of this step, if anything does.
        preview: The references of the next steps, as rows, if they are known.
        trajectory: The one that is being played, or that has come to its end and is held.
        clock: Seconds since that trajectory came.
    """

    def __init__(self, robot: Robot, preview_steps: int) -> None:
        assert robot.trim
        self._robot, self._trim = robot, robot.trim
        self.values: Array = np.full(robot.states, math.nan)
        self.preview: Array | None = None
        self.shift: Array | None = None
        self._resampler = Resampler(robot.states)
        self.trajectory: events.Trajectory | None = None
        self.path: Path | None = None
        self.clock = self._behind = 0.0
        self._stamp = math.nan  # of the sample before, if the clock was advanced by one
        self._ahead = robot.dt * np.arange(preview_steps + 1)
        self._next = np.empty(0)  # the rows from the next step on
        self._arrivals = [-math.inf] * robot.states
        self._run = 0  # of messages in quick succession
        self._lack: str | None = None
        self._patience = max(robot.safety.resume_within, robot.safety.stale_after)
        self.drop("no reference has come yet")

    def lacking(self, now: float) -> str | None:
        """Why there is no reference to follow, if there is none."""
        if not self.expired(now):
            return self._lack
        if self.trajectory:
            return f"the trajectory was held up for over {self._patience:g} s"
        return f"no reference for {self._robot.setpoint_stale_after:g} s"

    def expired(self, now: float) -> bool:
        return now > self._expires

    def drop(self, why: str) -> None:
        """Follow nothing until the next message."""
        self.trajectory = self.path = self.preview = None
        self._arrivals, self._lack = [-math.inf] * len(self._arrivals), why
        self._expires = math.inf
        self._resampler.restart()

    def take(self, event: events.Reference) -> None:
        arrivals, lifetime, values = self._arrivals, self._robot.setpoint_stale_after, self.values
        self._run = self._run + 1 if event.arrived - max(arrivals) < lifetime / 2 else 0
        self.trajectory = self.path = self.preview = None
        self.values = np.array(event.values)
        for axis, value in enumerate(event.values):
            if math.isnan(value):
                self.values[axis] = values[axis]
            else:
                arrivals[axis] = event.arrived
        if self._run and not (self._lack or self._trim.speeds):  # a speed holds until the next
            self._resampler.note(nearest(self.values, values, self._robot.wrap) - values)
        else:
            self._resampler.restart()
        oldest = min(arrivals)
        self._lack = self._missing() if oldest == -math.inf else None
        since = oldest if self._trim.speeds else event.arrived
        ages = not self._lack and (self._trim.repeated or self._run >= STREAM)
        self._expires = since + lifetime if ages else math.inf

    def play(self, trajectory: events.Trajectory, place: Array | None) -> None:
        """Begin a trajectory at `place`, at the present speed. Without one, call again later."""
        origin = np.zeros((3, len(self.values)))
        if self.path and self.clock > 0 and not self.lacking(trajectory.time):
            origin = self.path.motion(self.clock)
        self.drop("the trajectory has no state to start from")
        self.trajectory = trajectory
        self._expires = trajectory.time + self._robot.safety.listen_for + self._patience
        if place is None:
            return
        origin[0] = self.values = place
        if not trajectory.times:
            axes = range(len(place))
            trajectory = events.Trajectory(trajectory.time, 0, axes, [0], [list(place)], [[]], [[]])
        self.path, self.clock, self._lack = Path(trajectory, origin, self._robot.wrap), 0.0, None
        self._arrivals, self._run = [trajectory.time] * len(place), 0
        self._look(self._robot.dt)

    def pause(self) -> None:
        """The time until the next sample is not to be made up."""
        self._stamp = math.nan

    def step(self, now: float, periods: int, stamp: float) -> None:
        """Go on to a sample. Call `prepare` once its command has gone out."""
        self.shift = self._resampler.shift(periods or 1) if self._run else None
        if not self.path:
            return self.pause()
        dt, elapsed, self._stamp = self._robot.dt, stamp - self._stamp, stamp
        if periods and elapsed > 0:
            self._behind += elapsed - periods * dt
        else:
            periods, self._behind = 1, 0.0
        if periods > 1:
            self._look(periods * dt)
        self._move(now, periods * dt)

    def coast(self, now: float, seconds: float) -> None:
        """Go on without a sample, which a trajectory does only while new ones keep coming."""
        self.pause()
        if self.path and self.trajectory and now - self.trajectory.time < COMING:
            self._look(seconds)
            self._move(now, seconds)

    def prepare(self) -> None:
        if self.path and self.clock < self.path.end:
            self.clock += PULL * self._behind
            self._behind -= PULL * self._behind
            self._look(self._robot.dt)
        elif self.path:
            self._behind = 0.0

    def _look(self, seconds: float) -> None:
        assert self.path
        self._next = self.path.at(self.clock + seconds + self._ahead)

    def _move(self, now: float, seconds: float) -> None:
        assert self.path
        self.clock += seconds
        self.values, self.preview = self._next[0], self._next[1:]
        self._expires = now + self._patience if self.clock < self.path.end else math.inf

    def _missing(self) -> str:
        named = zip(self._robot.names, self._arrivals)
        return "no reference names " + ", ".join(name for name, at in named if at == -math.inf)
