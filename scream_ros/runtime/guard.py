"""When the controller may command, and when the safe command goes out in its place."""

from __future__ import annotations

import math

from scream_ros.config.description import Robot


class Guard:
    """Times are seconds on a steady clock: a stopped simulator must not stop this."""

    def __init__(self, robot: Robot) -> None:
        self.safety = robot.safety
        self.latched: str | None = None  # a fault that lasts until `reset`
        self.paused: str | None = None  # one that ends with the next usable sample
        self.enabled = robot.enable is None
        self.last = math.inf  # when the last usable sample came

    @property
    def reason(self) -> str | None:
        """Why the controller may not command now."""
        if self.latched:
            return f"{self.latched} (latched until reset)"
        return self.paused or (None if self.enabled else "the enable topic does not allow motion")

    def watch(self, now: float) -> None:
        """Judge the silence since the last sample."""
        silence = now - self.last
        if silence > self.safety.stale_after:
            self.paused = self.paused or f"no state for {self.safety.stale_after:g} s"
        if self.paused and silence > self.safety.resume_within:
            self.latch(f"no usable state for over {self.safety.resume_within:g} s")

    def sample(self, now: float) -> bool:
        """Note a usable sample. Return whether it follows the last without a pause."""
        self.watch(now)
        unbroken = not self.paused
        self.last, self.paused = now, None
        return unbroken

    def latch(self, fault: str) -> None:
        self.latched = self.latched or fault

    def reset(self) -> None:
        self.latched, self.last = None, math.inf

    def restart(self, now: float = math.inf) -> None:
        """Count the silence from `now`; by default, wait for a first sample however long."""
        self.last, self.paused = now, None


def unfit_to_arm(robot: Robot) -> str | None:
    """What the robot file lacks for arming."""
    lacking = [
        key
        for key, given in [
            ("safety.envelope", robot.safety.has_envelope),
            ("safety.command", robot.safety.explicit),
        ]
        if not given
    ]
    return f"the robot file needs {' and '.join(lacking)}" if lacking else None
