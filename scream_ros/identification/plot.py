"""A picture of how a model predicts the data that it was not fitted to."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from scream_ros.identification.prediction import Prediction, describe_fit

MOST_SAMPLES = 2000


def plot_prediction(prediction: Prediction, names: Sequence[str], dt: float, title: str) -> bytes:
    """A PNG with a panel for each state.

    It shows the change over the prediction's horizon: on a plot of the state itself, any model
    would look right.
    """
    columns = 1 + len(names) // 9
    rows = -(-len(names) // columns)
    figure = Figure((10 * columns, 1.2 + 1.7 * rows), layout="constrained")
    panels = np.ravel(figure.subplots(rows, columns, sharex=True))
    time = dt * np.arange(min(len(prediction.measured), MOST_SAMPLES))
    fits = prediction.fit(prediction.modelled), prediction.fit(prediction.forecast)
    for index, (panel, name) in enumerate(zip(panels, names, strict=False)):
        for series, label, colour, width in (
            (prediction.measured, "measured", "0.7", 3.0),
            (prediction.modelled, "model alone", "tab:orange", 1.0),
            (prediction.forecast, "with forecast", "tab:blue", 1.0),
        ):
            panel.plot(time, series[: len(time), index], colour, linewidth=width, label=label)
        alone, helped = (describe_fit(fit[index]) for fit in fits)
        caption = f"{name}: fit {alone}, with forecast {helped}"
        panel.set_title(_literal(caption), loc="left", fontsize=10)
    panels[0].legend(ncol=3, fontsize=8, loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
    panels[-1].set_xlabel("seconds of held-back data")
    figure.suptitle(_literal(f"{title}: change over the next {prediction.steps * dt:.3g} s"))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def _literal(text: str) -> str:
    return text.replace("$", r"\$")
