"""Noticing that friction holds a joint, or that it has met a hard stop."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.models.feedback import Feedback
from scream_ros.models.lqr import power_sum
from scream_ros.safety.consistency import kinematics
from scream_ros.safety.constants import (
    EVIDENT,
    LOCKOUT,
    MEMORY,
    NEGLIGIBLE,
    RECOVERY,
    SURPRISE,
    TRACE,
)
from scream_ros.safety.standstill import Standstill
from scream_ros.stateful import Parts, Stateful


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
    the model can show the harm, and v winds up until the joint breaks away.

    With `push` the range of the model's response to v since the `Standstill` began, a state

        stands still while  |a period's mean − its place| ≤ max(EVIDENT · noise, TRACE · push)
        and is held once    horizons ≥ 1  and  horizons · push > SURPRISE · noise.

    So a long standstill stops v while its effect would still be as small as the sensor's noise.
    """

    state = ("_standstills", "_variances")

    def __init__(self, feedback: Feedback, steps: int, horizon: float) -> None:
        self._tick, self._still = steps / horizon, (EVIDENT * positions(feedback)).tolist()
        self._worth = (feedback.P.diagonal()[: feedback.system.states] / horizon).tolist()
        self._mean, self._scatter = np.full(steps, 1 / steps), np.full(steps - 1, 0.5 / (steps - 1))
        self._standstills = Parts(Standstill(LOCKOUT / self._tick) for _ in self._still)
        self._variances = np.zeros(len(self._still))  # of the noise in each standstill

    def stands_still(self, state: int) -> bool:
        return self._standstills[state].periods * self._tick >= 1

    def update(self, states: Array, cost: float) -> list[int]:
        """Take a period's measured states and the response to v, stacked; return those held.

        A push that is only a trace of the recent `cost` proves nothing.
        """
        change, found = states[0, 1:] - states[0, :-1], []
        means, responses = (self._mean @ states).tolist()
        latest, variances = self._scatter.dot(change * change).tolist(), self._variances.tolist()
        for i, standstill in enumerate(self._standstills):
            variance = variances[i] + (latest[i] - variances[i]) / (standstill.periods + 1)
            noise = variance**0.5
            if standstill.lasts(means[i], responses[i], self._still[i] * noise, TRACE):
                horizons, push = standstill.periods * self._tick, standstill.push
                latest[i] = variance
                pushed = self._worth[i] * push**2 > SURPRISE * TRACE**2 * cost
                if pushed and horizons >= 1 and horizons * push > SURPRISE * noise:
                    found.append(i)
        self._variances = np.array(latest)
        return found


class HardStops(Stateful):
    """Looks for a joint that is stopped dead at the end of its range.

    Against a stop the plant is another one, on which v can wind up, and which the feedback may
    not hold at all. Let `speed` be the least of the last two velocities and of those expected with
    and without the last w, and `jump` the change in the velocity's entry of w. A joint has met a
    stop if it is as far out as it has been, and

        |velocity| < speed / SURPRISE, now and a step later,    speed > RMS velocity / 2,
        |jump| > SURPRISE · the larger of its RMS and half of the jump before.

    A kick seldom ends at rest, and friction stops no joint that is still at speed. After a gentler
    contact a joint rests at the end of its range: within a negligible part of its usual travel in
    a period.
    """

    state = ("_last", "_squares", "_range", "_rested", "_age")

    def __init__(self, feedback: Feedback, steps: int, horizon: float) -> None:
        positions, velocities = kinematics(feedback)[:2]
        n, joints = feedback.system.states, len(positions)
        self._mean = np.full(steps, 1 / steps)
        self._positions, self._dt, self._tick = positions, feedback.system.dt, steps / horizon
        # From [x, w] to −positions, positions, velocities, and the velocities' entries of w.
        self._select = np.eye(2 * n)[
            :, np.concatenate((positions, positions, velocities, n + velocities))
        ]
        self._select[:, :joints] *= -1
        self._last = np.zeros((3, 4 * joints))  # the last three such rows
        self._squares = np.zeros(2 * joints)  # the means of velocity² and jump²
        self._range, self._age = np.zeros(2 * joints), 0.0  # the peaks of −position and position
        self._rested: Array = np.zeros(2 * joints)  # horizons at each of them

    def restart(self) -> None:
        self._last = 0 * self._last

    def resting(self, states: list[int]) -> list[int]:
        """Return those of the states that have lain at an end of their range for a horizon."""
        ends = np.tile(self._positions, 2)[self._rested >= 1]
        return [each for each in states if each in ends]

    def update(self, x: Array, w: Array) -> list[int]:
        """Take a period's states and the w that led to each. Return the positions that stopped."""
        joints = len(self._positions)
        rows = np.concatenate((self._last, np.concatenate((x, w), axis=1).dot(self._select)))
        self._last, places = rows[-3:], rows[2:-1, : 2 * joints]
        now = rows[2:-1, 2 * joints :].copy()
        now[:, joints:] -= rows[1:-2, 3 * joints :]
        squares, found = now * now, []
        jolts = (squares[:, joints:] > SURPRISE**2 * self._squares[joints:]).nonzero()
        for t, k in zip(*jolts) if self._age else ():
            earlier, before, velocity, after = rows[t : t + 4, 2 * joints + k].tolist()
            sign, side = (1, joints + k) if before > 0 else (-1, k)
            older, old, push = rows[t : t + 3, 3 * joints + k].tolist()
            speed = min(sign * v for v in (earlier, before, velocity - push, velocity - push + old))
            if (
                SURPRISE * max(abs(velocity), abs(after)) < speed
                and abs(push - old) > SURPRISE / 2 * abs(old - older)
                and 4 * speed**2 > self._squares[k]
                and places[t, side] >= self._range[side] - speed * self._dt
            ):
                found.append(int(self._positions[k]))
        self._age = min(self._age + self._tick, MEMORY)
        self._squares += (self._mean.dot(squares) - self._squares) * (self._tick / self._age)
        furthest = places.max(axis=0)
        self._range = furthest + np.maximum(self._range - furthest, 0) * (1 - self._tick / RECOVERY)
        travel = np.sqrt(self._squares[:joints]) * (NEGLIGIBLE * self._dt * len(x))
        inside = (self._range - places.min(axis=0)).reshape(2, -1)
        self._rested = (self._rested + self._tick) * (inside < travel).ravel()
        return found
