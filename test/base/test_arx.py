"""The ARX model against signals made by a known one."""

import numpy as np
import pytest
from scipy.signal import lfilter

from scream_ros.models.arx import Arx


def test_the_arx_model_recovers_the_innovations_of_two_outputs():
    u, *innovations = np.random.default_rng(0).standard_normal((3, 5000))
    first = lfilter([1], [1, -1.2, 0.5], np.roll(u, 1) + innovations[0])
    second = lfilter([1], [1, -0.9], np.roll(first, 2) + innovations[1])
    found = Arx(u[None], np.array([first, second]), np.ones(5000), 0.01, (2, 2)).refit()
    assert np.std(found - innovations, axis=1) == pytest.approx([0, 0], abs=0.1)
