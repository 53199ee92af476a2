"""An LQR cost from one number, the closed loop's natural frequency ω.

    cost = ω² eᵀMe + (4ζ² − 2) ėᵀMė + τᵀM⁻¹τ / ω²

M is the mass matrix, e the joints' error and τ their efforts. Where inertia dominates and every
joint is driven, the optimal feedback is τ = −M (ω² e + 2ζω ė): each mode gets the frequency ω and
the damping ratio ζ, whatever the masses and the units.
"""

import math

import numpy as np
from scipy.linalg import block_diag

from scream_ros.arrays import Array
from scream_ros.identification.urdf.mechanism import Linearisation
from scream_ros.models.lqr import lqr

DAMPING = 0.75  # ζ; more would cost delay margin
FULLY_ACTUATED = 4.0  # Hz; about as stiff as the usual joint PD of a torque-controlled arm
UNDERACTUATED = 1.5  # Hz; a passive joint keeps its own pace, so more only asks for more effort
SAMPLES_PER_CYCLE = 25  # leaves a delay margin of over two periods
LINEAR_RANGE = 0.02  # rad or m; an error this large in one joint must saturate no actuator
STEP = 0.9  # by which the bandwidth is lowered until that holds


def cost(found: Linearisation, hertz: float) -> tuple[Array, Array]:
    """Return Q and R."""
    omega, M = math.tau * hertz, found.M
    Q = block_diag(omega**2 * M, (4 * DAMPING**2 - 2) * M)
    R = found.select.T @ np.linalg.solve(M, found.select) / omega**2
    return (Q + Q.T) / 2, (R + R.T) / 2


def default_bandwidth(found: Linearisation) -> float:
    """The highest bandwidth in hertz that the mechanism, the period and the motors allow."""
    count = len(found.joints)
    usual = FULLY_ACTUATED if len(found.actuated) == count else UNDERACTUATED
    highest = min(usual, 1 / (SAMPLES_PER_CYCLE * found.system.dt))
    low, high = np.transpose([joint.limits["effort"] for joint in found.actuated])
    headroom = np.minimum(high - found.holding, found.holding - low)
    for lowered in range(20):  # to an eighth; below that gravity, not ω, sets the gain
        hertz = float(f"{highest * STEP**lowered:.2g}")
        stiffness = lqr(found.system, *cost(found, hertz))[0][:, :count]
        if (LINEAR_RANGE * np.abs(stiffness).max(axis=1) <= headroom).all():
            break
    return hertz
