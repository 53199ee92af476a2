"""Messages in, one sample a period out. The node and replay share this."""

from __future__ import annotations

import math
from typing import Any

from scream_ros.config.channels import Channel
from scream_ros.config.description import Robot
from scream_ros.runtime.fields import Reader, stamp_of
from scream_ros.runtime.pacing import Pacer
from scream_ros.runtime.stamps import StampCheck
from scream_ros.runtime.turning import TurningSetpoint
from scream_ros.runtime.validity import checks

LARGEST = 1e30  # beyond this a reading is a fault code, not a measurement


class Layout:
    """Where things stand in a sample: a flat row in the robot's units, NaN where unknown.

    Entry 0 is the number of periods since the last sample: 1, more after a loss, 0 after a jump.
    In trim, the last entry is the sample's time.
    """

    def __init__(self, robot: Robot) -> None:
        n, actuators = robot.states, len(robot.command.fields)
        ends = [1, 1 + n]
        for present, size in [
            (robot.setpoint, n),
            (robot.effort, actuators),
            (robot.sharing and robot.sharing.channel, actuators),
        ]:
            ends.append(ends[-1] + (size if present else 0))
        self.state, self.setpoint, self.effort, self.rates = map(slice, ends, ends[1:])
        self.size = ends[-1] + bool(robot.trim)


class Sampler:
    """Merges state messages by name, and says when they make a sample.

    Time is the message's stamp, or its arrival where the stamp is zero, absent or wrong. A sampler
    that is not `paced` keeps every state and every stamp, for a reader who has the whole log.
    """

    def __init__(self, robot: Robot, paced: bool = True) -> None:
        self.robot, self.layout, self.paced = robot, Layout(robot), paced
        self._row = [math.nan] * self.layout.size
        self.time = math.nan  # of the last sample
        self.stamped = False  # whether that time was a stamp
        self.fault: str | None = None  # why the last unusable message was
        self.bad = 0  # unusable messages in a row
        self.skipped = 0  # and in all
        self.pacer = Pacer(robot.dt, max(robot.safety.stale_after, 10 * robot.dt))
        self._readers, offset = [], 1
        for source in robot.sources:
            self._readers.append(Reader(source, offset))
            offset += len(source.fields)
        self._checks = [checks(source) for source in robot.sources]
        self._stamps: dict[int, StampCheck] = {}  # by the first slot that a publisher fills
        self._stamp_topics: dict[int, str] = {}
        self._turning = TurningSetpoint.of(robot, self.layout.setpoint.start)
        paths = [path for source in robot.sources for path in source.fields]
        self._measured = [i + 1 for i, path in enumerate(paths) if path is not None]
        estimable = {j for _, j in robot.pairs} | {
            i for i in range(robot.states) if robot.noise[i] == math.inf
        }
        self._needed = {slot for slot in self._measured if slot - 1 not in estimable}
        # Of each slot: when it was measured, when it arrived, how often it comes.
        self._times = dict.fromkeys(self._measured, math.nan)
        self._arrivals = dict.fromkeys(self._measured, -math.inf)
        self._periods = dict.fromkeys(self._measured, robot.dt)
        self._fresh: set[int] = set()
        self._together = False
        self._extra_arrivals: dict[str, float] = {}
        self._lifetimes = {"effort": 1.5 * robot.dt, "setpoint": robot.setpoint_stale_after}
        self._extras = {
            name: Reader(channel, where.start)
            for name, channel, where in [
                ("setpoint", robot.setpoint, self.layout.setpoint),
                ("effort", robot.effort, self.layout.effort),
                ("rates", robot.sharing.channel if robot.sharing else None, self.layout.rates),
            ]
            if channel is not None
        }

    @property
    def extras(self) -> dict[str, Channel]:
        """The robot's other inputs, by the name that `extra` takes."""
        return {name: reader.channel for name, reader in self._extras.items()}

    @property
    def stamp_fault(self) -> str | None:
        """Whose stamps are not being used, and why."""
        for slot, check in self._stamps.items():
            if check.fault:
                return f"the stamps on {self._stamp_topics[slot]} {check.fault}"
        return None

    def state(
        self, source: int, message: Any, arrived: float, clock: float | None = None
    ) -> list[float] | None:
        """Take a message of `robot.sources[source]`. Return the sample that it makes, if any.

        `arrived` is on a steady clock. `clock` is the robot's own time, if that is simulated.
        """
        row, now = self._row[:], arrived if clock is None else clock
        slots = self._readers[source].read(message, row)
        if not slots:
            return None
        if fault := self._unusable(source, message, row, slots):
            self.fault = f"{self.robot.sources[source].topic} {fault}"
            self.bad += 1
            self.skipped += 1
            return None
        self._row = row
        if self._turning:
            self._turning.note(source, message)
        time = stamp = stamp_of(message)
        if not stamp:
            time = now
        elif self._stamp_is_wrong(source, slots, stamp, arrived) and self.paced:
            time, stamp = arrived, 0.0
        if len(slots) < len(self._measured):
            time = self._merge(slots, time, now)
            if math.isnan(time):
                return None
        self.bad = 0
        periods = self.pacer.periods(time) if self.paced else 1
        if periods is None:
            return None
        row[0], self.time, self.stamped = periods, time, bool(stamp)
        if self.robot.trim:
            row[-1] = time
        for name, arrival in self._extra_arrivals.items():
            if abs(now - arrival) > self._lifetimes[name]:  # the clock may also have gone back
                where = getattr(self.layout, name)
                row[where] = [math.nan] * len(row[where])
        return self._turning.turned(row) if self._turning else row

    def extra(self, name: str, message: Any, now: float) -> bool:
        """Take a setpoint, effort or rates message. One that is not all numbers is left out."""
        row = self._row[:]
        slots = self._extras[name].read(message, row)
        lowest = 0 if name == "rates" else -LARGEST
        if not all(lowest <= row[slot] < LARGEST for slot in slots):
            return False
        self._row = row
        if slots and name in self._lifetimes:
            self._extra_arrivals[name] = now
        return True

    def _unusable(
        self, source: int, message: Any, row: list[float], slots: list[int]
    ) -> str | None:
        for check in self._checks[source]:
            if fault := check(message):
                return fault
        for slot in slots:
            if not abs(row[slot]) < LARGEST and (slot in self._needed or not math.isnan(row[slot])):
                return f"has a missing or non-finite {self.robot.names[slot - 1]}"
        return None

    def _stamp_is_wrong(self, source: int, slots: list[int], stamp: float, arrived: float) -> bool:
        check = self._stamps.get(slots[0])
        if check is None:
            check = self._stamps[slots[0]] = StampCheck(self.robot.dt)
            self._stamp_topics[slots[0]] = self.robot.sources[source].topic
        check.judge(stamp, arrived, self._row, slots)
        return bool(check.fault)

    def absent(self, now: float) -> list[str]:
        """The states that are missing while others arrive."""
        limit = now - self.robot.safety.stale_after
        old = [slot for slot in self._measured if not self._arrivals[slot] > limit]
        return [self.robot.names[slot - 1] for slot in old] if old != self._measured else []

    def _merge(self, slots: list[int], time: float, now: float) -> float:
        """Note a part of the state. Return the sample's time once it is whole, and NaN before.

        Parts that come every period are waited for. Slower ones are held until they are stale.
        """
        dt, stale_after = self.robot.dt, self.robot.safety.stale_after
        for slot in slots:
            elapsed = time - self._times[slot]
            if 0 < elapsed < stale_after:
                self._periods[slot] += 0.2 * (elapsed - self._periods[slot])
            self._times[slot], self._arrivals[slot] = time, now
        self._fresh.update(slots)
        quickest = max(dt, min(self._periods.values()))
        awaited = [slot for slot in self._measured if self._periods[slot] < 1.5 * quickest]
        if not self._fresh.issuperset(awaited) or now - min(self._arrivals.values()) > stale_after:
            return math.nan
        # Parts that share their stamps must not stay a period apart after one is lost.
        was_together = self._together
        self._together = len({self._times[slot] for slot in awaited}) == 1
        if was_together and not self._together:
            return math.nan
        self._fresh.clear()
        return self._times[awaited[0]]
