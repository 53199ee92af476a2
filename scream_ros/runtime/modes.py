"""The runtime's modes. docs/node.md draws the transitions."""

from enum import Enum


class Mode(Enum):
    INACTIVE = "inactive"  # listens, and publishes nothing
    SHADOW = "shadow"  # the same, and works out what we would have saved
    STANDBY = "standby"  # the same, ready to take over when the other controller stops
    WAITING = "waiting"  # armed, and silent until no one else commands and a state has come
    RUNNING = "running"  # the control law answers each sample
    BRAKING = "braking"  # plain feedback holds the robot where it is
    STOPPED = "stopped"  # the safe command is in force

    def __init__(self, name: str) -> None:
        self.armed = name not in ("inactive", "shadow", "standby")

    @property
    def group(self) -> str:
        return "controlling" if self.armed else "inactive" if self is Mode.INACTIVE else "shadow"
