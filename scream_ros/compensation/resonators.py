"""A learner that tells a single tone's frequency within a fraction of its cycle."""

from functools import lru_cache

import numpy as np
from scipy.linalg import solve_discrete_lyapunov

from scream_ros.arrays import TINY, Array
from scream_ros.compensation.features import Taps
from scream_ros.models.feedback import Feedback
from scream_ros.models.filter_bank import bank_equations
from scream_ros.stateful import Stateful

RATES = np.geomspace(0.2, 12, 84)  # of the tones, in radians a horizon
DECAYS = np.geomspace(0.01, 1, 5)  # of the gusts, in a horizon
NOISES = (1e-4, 2e-3, 0.03, 0.5, 1e3)  # white noise's power over the source's; the last is none
DAMPING = 0.002  # of each resonator: its tone wanders by about this share
ALIKE = 1e-5  # of c's power: smaller errors tell no models apart, or a clean tone would jolt M
UNLIKELY = 1e-4  # a model with less belief is left out of the mixture, to save time
SHARE = 0.12  # of the belief returns to the prior in each horizon


class Resonators(Stateful):
    """Multiple-model estimation over "one source in white noise", on a grid of tones and gusts.

    Under each model, every channel's complex amplitude is a fixed function z·φ of its taps, and
    the forecast is c_{t+k} = Re(μ^k z·φ), where μ is the source's pole. So the clairvoyant's M is

        M = −Σ⁻¹Bᵀ S,    S = Re((I − μ Ãᵀ)⁻¹ P L⁺ ⊗ z).

    Each period multiplies a model's belief by its squared error to the power −steps, and the
    beliefs mix the models' z. A forecaster must fit a weight for every tap and channel; this has
    only the pole to find. On top of another gain K, M gains (K − K_LQR) times the state that
    the LQR's loop has under the source.

    Attributes:
        decision, sums: M, flattened, and S.
    """

    state = ("beliefs", "decision", "sums", "_fit")

    def __init__(self, feedback: Feedback, taps: Taps) -> None:
        self._feedback, self._taps = feedback, taps
        self._poles = np.exp(np.append((1j - DAMPING) * RATES, -DECAYS) / taps.horizon)
        self._z, self._squares = _models(tuple(taps.poles), tuple(self._poles))
        self._upper = np.triu_indices(len(taps.poles) + 1)
        self._share = SHARE * taps.steps / taps.horizon / len(self._squares)
        self.beliefs = np.full(len(self._squares), 1 / len(self._squares))
        self.decision: Array = np.zeros(feedback.system.inputs * taps.size)
        self.sums: Array = np.zeros((len(feedback.closed), taps.size))
        self._fit: Array = np.zeros(len(taps.poles))
        self.restored()

    def restored(self) -> None:
        """Build each pole's [M; S] for a unit amplitude, which depend on the taps' basis."""
        best = self._feedback.optimal()
        eye, poles = np.eye(len(best.closed)), self._poles[:, None, None]
        disturb = eye[:, : best.system.states] @ self._taps.back
        S = np.linalg.solve(eye - poles * best.closed.T, (best.P @ disturb)[None])
        M = best.preview() @ S
        if best is not self._feedback:
            states = np.linalg.solve(eye / poles.conj() - best.closed, best.B @ M + disturb)
            M = M + (self._feedback.gain - best.gain) @ states
        both = np.concatenate((M, S), axis=1).reshape(len(poles), -1)
        self._responses = np.stack([both.real, -both.imag], axis=1)

    def update(self, rows: Array) -> None:
        """Take a period's rows of φ and the c that followed it."""
        taps, inputs = self._taps, self._feedback.system.inputs
        pooled = (rows.reshape(len(rows), -1, taps.channels) * taps.worth).swapaxes(0, 1)
        pooled = pooled.reshape(len(pooled), -1)
        errors = np.abs(self._squares.dot(pooled.dot(pooled.T)[self._upper]))
        errors += ALIKE * pooled[-1].dot(pooled[-1]) + TINY
        beliefs = self.beliefs * np.exp(-len(rows) * np.log(errors / errors.min()))
        beliefs /= beliefs.sum()
        self.beliefs = beliefs + self._share
        likely = np.flatnonzero(beliefs > UNLIKELY)
        z = self._z[likely] * beliefs[likely, None, None]
        responses = self._responses[likely % len(self._poles)].reshape(2 * len(z), -1)
        both = z.reshape(2 * len(z), -1).T.dot(responses)
        both = both.reshape(len(both), -1, taps.channels).swapaxes(0, 1).reshape(-1, taps.size)
        self.decision, self.sums = both[:inputs].ravel(), both[inputs:]
        self._fit = z[:, 0].sum(axis=0)

    def expected(self, phi: Array) -> Array:
        """Return the forecast of the next c."""
        return self._fit.dot(phi.reshape(len(self._fit), -1))


@lru_cache(maxsize=8)  # a delay is adopted within a step, and does not change these
def _models(taps: tuple[float, ...], poles: tuple[complex, ...]) -> tuple[Array, Array]:
    """Return z by model, real or imaginary part and tap; and the map to the squared errors.

    A model's error is [−Re z, 1] · [φ; c], so its square is linear in the upper triangle of their
    moments. The models go by noise, then by pole.
    """
    F, g = bank_equations(np.array(taps))
    z = np.array([_amplitudes(F, g, pole) for pole in poles])
    z = z.transpose(2, 0, 1, 3).reshape(-1, 2, len(g))
    errors, (i, j) = np.column_stack([-z[:, 0], np.ones(len(z))]), np.triu_indices(len(g) + 1)
    return z, errors[:, i] * errors[:, j] * np.where(i == j, 1, 2)


def _amplitudes(F: Array, g: Array, pole: complex) -> Array:
    """Return the real and imaginary z of each noise: the least squares of the amplitude on φ."""
    size = len(g)
    turn = np.array([[pole.real, -pole.imag], [pole.imag, pole.real]])
    joint = np.block([[F, np.outer(g, [1, 0])], [np.zeros((2, size)), turn]])
    C = solve_discrete_lyapunov(joint, np.diag([0] * size + [1 - abs(pole) ** 2] * 2))
    seen = C[:size, :size] + np.multiply.outer(NOISES, np.eye(size))
    return np.asarray(np.linalg.solve(seen, C[None, :size, size:]).transpose(2, 0, 1))
