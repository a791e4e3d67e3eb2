"""Drawing the figures, as the content of their files."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from audio_interference.terminal.messages import progress

if TYPE_CHECKING:
    from audio_interference.reporting.figures.charts import Chart


class Picture(NamedTuple):
    name: str
    caption: str
    png: bytes
    pdf: bytes


def draw_figures(charts: Iterable["Chart"]) -> list[Picture]:
    from audio_interference.reporting.figures.canvas import render

    pictures, planned = [], [(chart, chart.draw) for chart in charts if chart.draw]
    with progress("Drawing", len(planned), "figures", delay=5) as bar:
        for chart, draw in planned:
            files = render(draw)
            pictures.append(Picture(chart.name, chart.caption, files["png"], files["pdf"]))
            bar.update()
    return pictures


def with_palette(png: bytes) -> bytes:
    """That makes it a third of the size."""
    from PIL import Image

    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
