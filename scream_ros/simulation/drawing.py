"""Keep a simulation's steps, and write them as a plot or an animation."""

import io
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from scream_ros.arrays import Array
from scream_ros.errors import ScreamError
from scream_ros.files import write_atomically
from scream_ros.simulation.options import Options

COLOURS = ("#1a73bf", "#e07b1a")  # ours, and the twin's
MOST_STEPS = 200_000  # a longer run is drawn from its end
FRAMES_PER_SECOND = 20


def last_frames(times: Array, seconds: float) -> NDArray[np.intp]:
    """Return the steps that show the last `seconds` at their own speed."""
    start = max(times[0], times[-1] - seconds)
    return np.searchsorted(times, np.arange(start, times[-1] - 1e-9, 1 / FRAMES_PER_SECOND) - 1e-9)


class Drawing(ABC):
    """Call `add` after every step, and `save` at the end."""

    def __init__(self, options: Options, can_film: bool) -> None:
        self._path = path = Path(options.plot).expanduser()
        if path.exists() and not options.force:
            raise ScreamError(f"{path} exists: name another plot, or replace it with --force")
        suffixes = (".png", ".svg", ".pdf", ".gif") if can_film else (".png", ".svg", ".pdf")
        if path.suffix.lower() not in suffixes:
            raise ScreamError(f"{path}: a plot's name must end in one of {', '.join(suffixes)}")
        self._rows: deque[tuple[Any, ...]] = deque(maxlen=MOST_STEPS)

    @abstractmethod
    def add(self) -> None:
        """Append the present step to the rows."""

    def save(self) -> None:
        if len(self._rows) > 1:
            self._gather()
            content, kind = io.BytesIO(), self._path.suffix[1:].lower()
            if kind == "gif":
                first, *others = self._frames()
                timing: dict[str, Any] = {"loop": 0, "duration": 1000 // FRAMES_PER_SECOND}
                first.save(content, kind, save_all=True, append_images=others, **timing)
            else:
                self._plot().savefig(content, format=kind, dpi=110)
            write_atomically(self._path, content.getvalue())

    @abstractmethod
    def _gather(self) -> None:
        """Turn the rows into arrays."""

    @abstractmethod
    def _plot(self) -> Figure:
        """Draw the whole run."""

    @abstractmethod
    def _film(self, figure: Figure) -> Iterator[list[Any]]:
        """Draw what stands still, then yield each frame's animated artists."""

    def _frames(self) -> list[Image.Image]:
        figure = Figure((8, 4.2), dpi=90, layout="constrained")
        canvas, background = FigureCanvasAgg(figure), None
        frames: list[Image.Image] = []
        for artists in self._film(figure):
            if background is None:
                canvas.draw()
                background = canvas.copy_from_bbox(figure.bbox)
            canvas.restore_region(background)
            for artist in artists:
                figure.draw_artist(artist)
            frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
        palette = frames[0].quantize(64)
        palette.putpalette([255 if level > 249 else level for level in palette.getpalette() or ()])
        return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
