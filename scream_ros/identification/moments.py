"""The paper's estimator: correlate the states with the probe, then realise the moments."""

import numpy as np

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.models.system import LinearSystem


def moment_estimate(
    x: Array, probe: Array, K: Array, dt: float, k: int | None = None
) -> LinearSystem:
    """Estimate (A, B) from states x (T + 1, n) under u = -K x + probe (T, m).

    For a probe of independent signs, the mean of x_{t+j+1} probe_tᵀ over the squared amplitude is
    N_j = (A - BK)^j B. So B = N_0, and A - BK is what maps [N_0 … N_{k-1}] to [N_1 … N_k]. The
    error falls as 1/√T whatever the disturbance, but from a high start. `k` is n by default; a
    plant that is sampled fast needs far more.
    """
    k = x.shape[1] if k is None else k
    count = min(len(probe), len(x) - 1) - k
    if not (k >= 1 and count > 0):
        raise ScreamError(f"k: expected 1 to {count + k - 1} for a log of this length, got {k}")
    power = np.mean(probe[:count] ** 2, axis=0)
    if not (power > 0).all():
        raise ScreamError("probe: every input needs one")
    N = [x[j + 1 : j + 1 + count].T @ probe[:count] / (count * power) for j in range(k + 1)]
    closed = np.linalg.lstsq(np.hstack(N[:-1]).T, np.hstack(N[1:]).T, rcond=None)[0].T
    return LinearSystem(closed + N[0] @ K, N[0], dt)
