"""Writing the figures' files."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from audio_interference.storage.files import replacing
from audio_interference.terminal import progress

if TYPE_CHECKING:
    from audio_interference.reporting.figures.charts import Chart


class Picture(NamedTuple):
    name: str
    caption: str
    png: bytes
    pdf: bytes


def write_figures(charts: Iterable["Chart"], folder: Path) -> list[Picture]:
    from audio_interference.reporting.figures.canvas import render

    folder.mkdir(exist_ok=True)
    pictures, planned = [], list(charts)
    with progress("Drawing", sum(bool(chart.draw) for chart in planned), "figures", delay=5) as bar:
        for chart in planned:
            if not chart.draw:
                for suffix in ("png", "pdf"):  # an earlier report's, which the data no longer supports
                    (folder / f"{chart.name}.{suffix}").unlink(missing_ok=True)
                continue
            files = render(chart.draw)
            for suffix, content in files.items():
                with replacing(folder / f"{chart.name}.{suffix}") as file:
                    file.write(content)
            pictures.append(Picture(chart.name, chart.caption, files["png"], files["pdf"]))
            bar.update()
    return pictures
