"""Linear axes with known responses, side by side, for tests of trim."""

import numpy as np
from scipy.signal import cont2discrete, lfilter


def servo(bandwidth, damping, delay, dt, gain=1.0):
    """Return b and a, in powers of 1/z, of a sampled second-order lag. `delay` is in seconds."""
    b, a, _ = cont2discrete(([gain * bandwidth**2], [1, 2 * damping * bandwidth, bandwidth**2]), dt)
    return np.append(np.zeros(round(delay / dt)), b[0]), a


class Axes:
    """Each is y = (b / a) u, with b[0] = 0."""

    def __init__(self, *filters):
        size = max(len(part) for pair in filters for part in pair) + 1
        self.b, self.a = (
            np.array([np.pad(pair[part], (0, size - len(pair[part]))) for pair in filters], float)
            for part in range(2)
        )
        self.commands, self.outputs = np.zeros((2, len(filters), size - 1))

    @property
    def y(self):
        return self.outputs[:, 0].copy()

    def advance(self, u):
        self.commands = np.column_stack([u, self.commands[:, :-1]])
        y = (self.b[:, 1:] * self.commands - self.a[:, 1:] * self.outputs).sum(axis=1)
        self.outputs = np.column_stack([y, self.outputs[:, :-1]])

    def untrimmed(self, references):
        """The outputs from rest, under these references alone."""
        return np.column_stack([lfilter(b, a, r) for b, a, r in zip(self.b, self.a, references.T)])


def follow(trim, axes, references, added=0.0):
    """Return the errors and the corrections. `added` disturbs the outputs."""
    errors, corrections = np.zeros((2, *references.shape))
    for step, (r, d) in enumerate(zip(references, added + 0 * references)):
        y = axes.y + d
        command = trim.step(y, r)
        errors[step], corrections[step] = y - r, command - r
        axes.advance(command)
    return errors, corrections


def sines(seconds, dt, count, start=0.0):
    """A smooth reference from zero that does not repeat, a little different on each axis."""
    t = np.arange(round(start / dt), round((start + seconds) / dt))[:, None] * dt
    rates = 1 + 0.1 * np.arange(count)
    return 0.2 * (np.cos(0.71 * rates * t) - np.cos(1.93 * rates * t))


def rms(rows):
    return np.sqrt(np.mean(rows**2, axis=0))
