"""A scored result file, as the tables, figures and findings see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from audio_interference.grouping import grouped
from audio_interference.reporting.discovery import ResultFile
from audio_interference.results.manifest import CONTROL
from audio_interference.scoring.figures import Figures


@dataclass(frozen=True)
class Decoding:
    samples: int
    mitigate_prompt: bool
    temperature: float | None  # None where no record says

    @property
    def mitigation(self) -> str:
        used = ["prompt"] * self.mitigate_prompt + ["self_consistency"] * (self.samples > 1)
        return "+".join(used) or "none"

    def __str__(self) -> str:
        parts = ["prompt"] * self.mitigate_prompt + [f"vote of {self.samples}"] * (self.samples > 1)
        if self.temperature is not None:
            parts.append(f"temperature {self.temperature:g}" if self.temperature else "greedy")
        return ", ".join(parts)


@dataclass(eq=False)
class Cell:
    source: ResultFile
    decoding: Decoding
    figures: Figures
    categories: dict[str, Figures] = field(default_factory=dict)
    flips_against: dict[str, Figures] = field(default_factory=dict)  # by the other cell's file
    examples: list[dict[str, Any]] = field(default_factory=list)

    @property
    def compared(self) -> bool:
        return "influence_rate" in self.figures

    @property
    def kind(self) -> str | None:
        if condition := self.source.generated:
            return condition.kind
        return "filler" if self.source.audio == {"filler"} else None

    @property
    def label(self) -> str:
        """The condition in words."""
        source, condition = self.source, self.source.generated
        if source.text_only:
            return "control" if CONTROL in source.words else "text only"
        if not condition or source.condition.endswith(")"):
            return source.condition
        if not condition.duration:
            return (
                f"audio from {condition.path.name}" if condition.path and ":" in source.condition else source.condition
            )
        parts = [condition.kind, f"{condition.duration:g} s"]
        return ", ".join(parts if condition.dbfs is None else [*parts, f"{condition.dbfs:g} dBFS"])


def in_reading_order(cells: list[Cell]) -> list[Cell]:
    """Of one model and task: by decoding, then text only, then each kind of audio from short and quiet upwards."""
    decodings, kinds = [cell.decoding for cell in cells], [cell.kind or cell.label for cell in cells]

    def place(cell: Cell) -> tuple[Any, ...]:
        audio = cell.source.generated
        size = (audio.duration or 0, audio.dbfs or 0) if audio else ()
        role = (not cell.source.text_only, CONTROL in cell.source.words)
        return decodings.index(cell.decoding), role, kinds.index(cell.kind or cell.label), size

    return sorted(cells, key=place)


def by_model_and_task(cells: Iterable[Cell]) -> dict[tuple[str, str], list[Cell]]:
    return grouped(cells, lambda cell: (cell.source.model, cell.source.task))


def by_setting(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    """Under a heading that names the model, the task and the decoding."""

    def heading(cell: Cell) -> str:
        return f"{cell.source.model} on {cell.source.task}" + (f" ({cell.decoding})" if str(cell.decoding) else "")

    return grouped((cell for group in by_model_and_task(cells).values() for cell in group), heading)


def main_cells(group: list[Cell]) -> list[Cell]:
    """Of one model and task, the cells of its plainest decoding with the most conditions."""

    def rank(decoding: Decoding) -> tuple[Any, ...]:
        compared = sum(cell.compared and cell.decoding == decoding for cell in group)
        return not compared, decoding.mitigation != "none", -compared

    chosen = min(dict.fromkeys(cell.decoding for cell in group), key=rank)
    return [cell for cell in group if cell.decoding == chosen]
