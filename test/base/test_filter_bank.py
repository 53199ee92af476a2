"""The three forms of the orthonormal filter bank agree, and are orthonormal."""

import numpy as np
import pytest

from scream_ros.models.filter_bank import bank_equations, bank_outputs, bank_spectra

POLES = np.array([0, 0, 0.5, 0, 0.9, 0.9, 0.99])
PULSE = np.eye(1, 4096)[0]


def test_the_filters_are_orthonormal_and_strictly_causal():
    responses = bank_outputs(POLES, PULSE)
    assert responses @ responses.T == pytest.approx(np.eye(len(POLES) + 1), abs=1e-9)
    assert not responses[1:, 0].any()


def test_poles_at_zero_are_plain_delays():
    F, g = bank_equations(np.zeros(3))
    np.testing.assert_array_equal(F, np.eye(3, k=-1))
    np.testing.assert_array_equal(g, [1, 0, 0])


def test_the_equations_give_the_outputs():
    signal, (F, g) = np.random.default_rng(0).standard_normal(50), bank_equations(POLES)
    phi = np.zeros(len(POLES))
    for value, outputs in zip(signal, bank_outputs(POLES, signal)[1:].T):
        assert outputs == pytest.approx(phi)
        phi = F @ phi + g * value


def test_the_spectra_are_the_transforms_of_the_pulse_responses():
    spectra = bank_spectra(POLES, 2 * np.pi * np.fft.rfftfreq(len(PULSE)))
    assert spectra == pytest.approx(np.fft.rfft(bank_outputs(POLES, PULSE)), abs=1e-9)
