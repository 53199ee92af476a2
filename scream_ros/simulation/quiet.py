"""PyBullet, without the chatter that it prints from C."""

import os


def discard(descriptor: int) -> None:
    """Send what is written to this file descriptor nowhere."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


_errors = os.dup(2)
try:
    discard(2)
    import pybullet  # announces its build date
finally:
    os.dup2(_errors, 2)
    os.close(_errors)

__all__ = ["discard", "pybullet"]
