"""No form of feedback passes for excitation, and real excitation is not mistaken for it."""

import numpy as np
import pytest
from identification_logs import DT, NOISE, K, exploring, feedback, record

from scream_ros.identification.excitation import excitation

FEEDBACK = {
    "plain": feedback,
    "saturated": lambda t, y, u, _: np.clip(-K @ y[t], -4.5, 4.5),
    "2 steps late": lambda t, y, u, _: -K @ y[t - 2],
    "filter": lambda t, y, u, _: (u[t - 1] - K @ y[t]) / 2,
    "integrator": lambda t, y, u, _: -K @ y[t] + 0.3 * y[: t + 1, 0].sum(),
    "rounded": lambda t, y, u, _: np.round(-2 * K @ y[t]) / 2,
    "gain that changes": lambda t, y, u, _: -K @ y[t] * (1 if t < 1500 else 1.3),
    "relay": lambda t, y, u, _: 8 * np.sign(-K @ y[t]),
    "sliding mode": lambda t, y, u, _: -K @ y[t] + np.sign(y[t] @ [1, 6, 1, 1.5]),
    "cubic": lambda t, y, u, _: -K @ y[t] - 0.02 * (K @ y[t]) ** 3,
    "dead zone": lambda t, y, u, _: -K @ y[t] + np.clip(K @ y[t], -0.5, 0.5),
    "rate limit": lambda t, y, u, _: np.clip(-K @ y[t], u[t - 1] - 0.7, u[t - 1] + 0.7),
    "friction compensation": lambda t, y, u, _: -K @ y[t] + 0.5 * np.sign(y[t, 2]),
    "limit cycle": lambda t, y, u, _: np.clip(0.4 * u[t - 1] - 4 * K @ y[t - 1], -8, 8),
}
EXCITED = {
    "probe": exploring,
    "faint probe": lambda t, y, u, random: -K @ y[t] + 0.3 * random.standard_normal(),
    "held probe": lambda t, y, u, _: -K @ y[t] + 2 * np.sign(np.sin((t // 5) ** 2)),
    "chirp": lambda t, y, u, _: -K @ y[t] + 4 * np.sin(0.01 * t + 5e-5 * t**2),
    "tones": lambda t, y, u, _: -K @ y[t] + 2 * np.sin(t * np.array([0.02, 0.17, 0.31])).sum(),
    "setpoints": lambda t, y, u, _: -K @ (y[t] - [0.1 * (t // 250 % 2), 0, 0, 0]),
}


@pytest.mark.parametrize("name", FEEDBACK)
def test_feedback_is_refused(name):
    verdict = excitation([record(FEEDBACK[name])], DT)
    assert not verdict.sufficient
    assert "too little excitation: the command is pure state feedback" in verdict.reason


@pytest.mark.parametrize("kind", ["tone", "gust"])
@pytest.mark.parametrize(("on_states", "on_command"), [(1, 0), (0, 0.5), (1, 0.5)])
def test_noise_in_the_log_is_no_excitation(kind, on_states, on_command):
    random = np.random.default_rng(7)
    y, u = record(feedback, kind, noise=0)
    y += on_states * NOISE * random.standard_normal(y.shape)
    u += on_command * random.standard_normal(u.shape)
    assert "pure state feedback" in excitation([(y, u)], DT).reason


@pytest.mark.parametrize("kind", ["tone", "gust"])
@pytest.mark.parametrize("name", EXCITED)
def test_excitation_passes(name, kind):
    assert excitation([record(EXCITED[name], kind)], DT).sufficient


def test_every_command_needs_excitation_of_its_own():
    y, u = record(steps=1000)
    assert "command 2 never changes" in excitation([(y, np.hstack([u, 0 * u + 3]))], DT).reason
    assert "command 2 only follows" in excitation([(y, np.hstack([u, 1 - 2 * u]))], DT).reason


def test_one_steady_tone_is_too_little():
    t = DT * np.arange(1500)[:, None]
    x = np.sin(7 * t + [1.0, 2.6]) + 0.05 * np.random.default_rng(0).standard_normal((1500, 2))
    assert "one steady tone" in excitation([(x, np.sin(7 * t))], DT).reason
