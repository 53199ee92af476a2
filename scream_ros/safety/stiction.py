"""Noticing that friction holds a joint."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import power_sum
from scream_ros.safety.energy import Costs
from scream_ros.stateful import Stateful

# A state stands still while its mean over a period stays within either of these:
STILL = 1.35  # deviations of its sensor's noise, if it is a position;
HELD = 0.005  # of how far v should have moved it.
SHORTEST = 1  # horizons: any state may stand still for less
EVIDENCE = 5  # horizons of standing still, times the deviations by which v should have moved it
TRIFLE, MINOR = 1e-4, 1e-3  # a push proves nothing below these shares of measured and own cost
LONGEST = 32  # periods of a standstill that are remembered
RISE, HIGHEST = 0.4, 1.5  # of `held`, in each horizon that a state is held
# Its fall in each other horizon, unless a state that was held has stood still for the longest:
FALL = 0.002  # slow, or the pushing would soon resume;
FALL_IN_PROFIT = 0.03
FALL_IF_SHAKEN, SHAKEN = 0.1, 10  # when the cost is this many times what it was while held


def positions(feedback: Feedback) -> Array:
    """Return 1 for each state that a constant v shifts, but that no command moves at once."""
    A, B, n = feedback.system.A, feedback.system.B, feedback.system.states
    ever = power_sum(feedback.closed, feedback.B @ feedback.B.T, feedback.closed.T).diagonal()
    soon = power_sum(A, B @ B.T, A.T, 2).diagonal()
    shifted = np.sum(feedback.equilibria()[0] ** 2, axis=1) > 1e-6 * ever[:n]
    return np.asarray(shifted & (np.sum(B**2, axis=1) < 0.03 * soon), dtype=float)


class Stiction(Stateful):
    """Looks for a state that stands still although v should move it.

    A held joint answers every push with an equal and opposite disturbance. The model then
    credits the learned term with cancelling what it only provoked, so no cost computed from
    the model can show the harm, and v winds up until the joint breaks away. The longer a
    standstill lasts, the smaller the push that gives it away: v is stopped while its effect
    would still be as small as the sensor's noise.

    Attributes:
        held: The share of v that is taken away. Above 1, it stays away for longer.
    """

    state = ("held", "_level", "_spells", "_suspects")

    def __init__(self, feedback: Feedback, steps: int, horizon: float) -> None:
        self.held = self._level = 0.0
        self._tick, self._still = steps / horizon, (STILL * positions(feedback)).tolist()
        self._worth = (feedback.P.diagonal()[: feedback.system.states] / horizon).tolist()
        self._mean, self._scatter = np.full(steps, 1 / steps), np.full(steps - 1, 0.5 / (steps - 1))
        # Each state's standstill: its periods, place and noise variance, and the response's range.
        self._spells = np.zeros((feedback.system.states, 5))
        self._suspects = np.zeros(feedback.system.states)  # 1 for each state that was held

    @property
    def ceiling(self) -> float:
        """The share of the learned term that is safe to use."""
        return max(1 - self.held, 0.0)

    @property
    def joint(self) -> int:
        """The held state that has stood still for longest."""
        return int(np.argmax(self._suspects * (1 + self._spells[:, 0])))

    def update(self, states: Array, recent: Costs, idle: bool, saving: bool, profit: bool) -> bool:
        """Take a period's measured states and the response to v, stacked; say if one is held.

        `idle` says that v is negligible, `profit` that the savings are evident over a long time,
        and `saving` that the measured cost is well below what it was without v: a state that
        stands still then has been calmed.
        """
        if found := self._pushed_in_vain(states, recent, saving):
            self._suspects[found] = 1
            self.held = min(self.held + RISE * self._tick, HIGHEST)
            self._level = max(0.9 * self._level, recent.measured)
            return True
        if self.held < 1e-4:
            self.held = self._suspects[:] = 0.0
        elif idle and recent.measured > SHAKEN * self._level:
            self.held *= 1 - FALL_IF_SHAKEN * self._tick
        elif (self._suspects * self._spells[:, 0]).max() < LONGEST:
            self.held *= 1 - (FALL_IN_PROFIT if profit else FALL) * self._tick
        return False

    def _pushed_in_vain(self, states: Array, recent: Costs, saving: bool) -> list[int]:
        """Extend or end each state's standstill, and return the states that v pushed against."""
        change = states[0, 1:] - states[0, :-1]
        means, responses = (self._mean @ states).tolist()
        scatters = self._scatter.dot(change * change).tolist()
        found: list[int] = []
        spells: list[tuple[float, ...]] = []
        for mean, response, scatter, still, worth, (periods, place, variance, low, high) in zip(
            means, responses, scatters, self._still, self._worth, self._spells.tolist()
        ):
            variance += (scatter - variance) / (periods + 1)
            low, high = min(low, response), max(high, response)
            noise, push = variance**0.5, high - low
            if abs(mean - place) > max(still * noise, HELD * push):
                spells.append((1.0, mean, scatter, response, response))
                continue
            periods = min(periods + 1, LONGEST)
            horizons = periods * self._tick
            if (
                not saving
                and horizons >= SHORTEST
                and horizons * push > EVIDENCE * noise
                and worth * push**2 > TRIFLE * recent.measured
                and worth * max(-low, high) ** 2 >= MINOR * recent.own
            ):
                found.append(len(spells))
            low, high = low + (response - low) / LONGEST, high + (response - high) / LONGEST
            spells.append((periods, place + (mean - place) / periods, variance, low, high))
        self._spells = np.array(spells)
        return found
