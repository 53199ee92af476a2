"""Finding the few lags at which a signal repeats, one small slice of work at a time."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from scream_ros.arrays import TINY, Array, windows
from scream_ros.stateful import Stateful

KEPT = 20  # lags at most: a cycle needs 2 to 5, and two unrelated ones about 12
PEAKS, APART = 3, 12  # the peaks of correlation that a round tries, and the samples between them
STRONGEST = 4  # lags take turns at having their neighbours tried, which follows a drift
CHUNKS, CHUNK, FADE = 6, 0.4, 0.6  # the fit sees 6 · 0.4 longest lags; each chunk back counts less
OUTDATED = 4  # times the newest two chunks' relative error: an older chunk beyond it counts less
WORTH = 0.02  # of the error must a lag remove to be kept
RIDGE, CAUTION = 1e-6, 0.02  # the ridge, against the signal's power and against the error


class LagSearch(Stateful):
    """Minimises Σ_t fade_t ‖s_t − Σ_j a_j s_{t − lag_j}‖² over at most KEPT lags, by rounds.

    A round is a step of orthogonal matching pursuit with backward elimination. It correlates the
    error with every lag, adds the peaks to the present lags, solves the least squares, and drops
    the lags that are worth least. Neighbouring lags interpolate a period that is not whole, and
    multiples of a period average noise.

    Attributes:
        length: The samples that a round looks at.
        lags, weights: The last round's result. Unused places have no weight.
    """

    state = (
        "lags", "weights", "_slice", "_round", "_signal", "_errors", "_correlation", "_tried",
        "_gram", "_fade",
    )  # fmt: skip

    def __init__(self, channels: int, shortest: int, longest: int) -> None:
        self.shortest, self.longest = shortest, longest
        self._chunk = round(CHUNK * longest)
        self.length = longest + CHUNKS * self._chunk
        self._transform = next_fast_len(self.length, real=True)
        self.lags, self.weights = np.full(KEPT, shortest), np.zeros(KEPT)
        self._slice = self._round = 0
        self._signal = np.zeros((channels, self.length))
        self._errors, self._fade = np.zeros((channels, CHUNKS, self._chunk)), np.zeros(CHUNKS)
        self._correlation = np.zeros(longest + 1)
        self._tried = np.zeros(1 + KEPT + 2 * PEAKS + 2, dtype=int)  # lag 0 first; 0 pads it too
        self._gram = np.zeros((len(self._tried),) * 2)

    def advance(self, history: Array) -> bool:
        """Do the next slice, given the last `length` samples. Return whether it ended a round."""
        done, channels = self._slice, len(self._signal)
        self._slice += 1
        if done == 0:
            self._signal[:], self._correlation[:], self._gram[:] = history.T, 0, 0
        if done < channels:
            self._find_errors(done)
        elif done == channels:
            self._weigh_chunks()
        elif done <= 2 * channels:
            self._correlate(done - channels - 1)
        elif done == 2 * channels + 1:
            self._choose()
        elif done < 2 * channels + 2 + CHUNKS:
            self._accumulate(done - 2 * channels - 2)
        else:
            self._solve()
            self._slice, self._round = 0, self._round + 1
        return self._slice == 0

    def restart(self) -> None:
        """Abandon the present round."""
        self._slice = 0

    def _find_errors(self, channel: int) -> None:
        used = self.weights != 0
        delayed = windows(self._signal[channel], self.length - self.longest)[::-1]
        errors = delayed[0] - self.weights[used].dot(delayed[self.lags[used]])
        self._errors[channel] = errors.reshape(CHUNKS, -1)

    def _weigh_chunks(self) -> None:
        """A chunk that fits far worse than the newest holds a start, or another pattern."""
        signal = self._signal[:, self.longest :].reshape(self._errors.shape)
        error, power = (np.einsum("ijk,ijk->j", each, each) for each in (self._errors, signal))
        usual = (error[-2:].sum() + TINY) / (power[-2:].sum() + TINY) + RIDGE
        tolerated = OUTDATED * usual * (np.maximum(power, power[-2:].mean()) + TINY)
        self._fade = FADE ** np.arange(CHUNKS)[::-1] * tolerated / np.maximum(error, tolerated)

    def _correlate(self, channel: int) -> None:
        errors = (self._errors[channel] * self._fade[:, None]).ravel()
        spectrum = (
            rfft(self._signal[channel], self._transform) * rfft(errors, self._transform).conj()
        )
        self._correlation += irfft(spectrum, self._transform)[self.longest :: -1]

    def _choose(self) -> None:
        """Try the present lags, each peak with its higher neighbour, and two more neighbours."""
        tried, score = self.lags[self.weights != 0].tolist(), np.abs(self._correlation)
        score[: self.shortest] = score[tried] = 0
        if tried:
            strong = tried[self._round % min(STRONGEST, len(tried))]
            tried += [strong - 1, strong + 1]
        for _ in range(PEAKS):
            lag = int(score.argmax())
            later = lag < self.longest and score[lag + 1] > score[lag - 1]
            tried += [lag, lag + 1 if later else lag - 1]
            score[max(lag - APART, 0) : lag + APART + 1] = 0
        tried = sorted({lag for lag in tried if self.shortest <= lag <= self.longest})
        self._tried[:] = 0
        self._tried[1 : 1 + len(tried)] = tried

    def _accumulate(self, chunk: int) -> None:
        count, first = 1 + np.count_nonzero(self._tried), chunk * self._chunk
        for signal in self._signal:
            rows = windows(signal, self._chunk)[self.longest + first - self._tried[:count]]
            self._gram[:count, :count] += self._fade[chunk] * rows.dot(rows.T)

    def _solve(self) -> None:
        """Dropping lag j adds a_j² / (G⁻¹)_jj to the error, and changes G⁻¹ by rank one."""
        count = int(np.count_nonzero(self._tried))
        power, wanted = self._gram[0, 0], self._gram[0, 1 : 1 + count]
        gram, eye = self._gram[1 : 1 + count, 1 : 1 + count], np.eye(count)
        ridge = RIDGE * self._gram.diagonal().max() + TINY
        error = max(power - wanted.dot(np.linalg.solve(gram + ridge * eye, wanted)), 0.0)
        inverse = np.linalg.inv(gram + (ridge + CAUTION * error) * eye)
        weights, dropped = inverse.dot(wanted), np.zeros(count)
        error = power - weights.dot(wanted)
        for left in range(count, 0, -1):
            worth = weights * weights / (inverse.diagonal() + dropped) + dropped
            j = int(worth.argmin())
            if left <= KEPT and worth[j] > WORTH * error:
                break
            column = inverse[j] / inverse[j, j]
            weights -= weights[j] * column
            inverse -= column[:, None] * inverse[j]
            error, dropped[j] = error + worth[j], np.inf
        kept = np.flatnonzero(dropped == 0)
        kept = kept[np.argsort(-np.abs(weights[kept]), kind="stable")]
        self.lags, self.weights = np.full(KEPT, self.shortest), np.zeros(KEPT)
        self.lags[: len(kept)], self.weights[: len(kept)] = self._tried[1 + kept], weights[kept]
