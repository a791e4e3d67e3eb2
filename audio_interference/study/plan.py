"""A study that has been checked: its cells, and what is left of each model's."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from audio_interference.inference.loading import ChosenModel
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.planning import Run
from audio_interference.results.record import RecordedModel, RunRecord
from audio_interference.study.cells import Cell
from audio_interference.study.labels import Labels
from audio_interference.terminal.exits import explain
from audio_interference.terminal.messages import warn
from audio_interference.terminal.tables import aligned


@dataclass
class ModelPlan:
    folder: Path
    model: ChosenModel  # with the flags of its first cell
    earlier: dict[Path, RunRecord]  # of all the answers in its folder, in this grid or not
    runs: list[Run] = field(default_factory=list)
    unfinished: list[Run] = field(default_factory=list)
    questions_left: dict[Path, int] = field(default_factory=dict)  # of each unfinished run
    kept: set[Path] = field(default_factory=set)  # the runs whose saved answers stay
    raised: list[Run] = field(default_factory=list)  # those whose token limit rises
    failure: str | None = None
    unchecked: str | None = None  # why nothing shows that its endpoint still has the weights that gave its answers

    @property
    def today(self) -> RecordedModel:
        return self.runs[0].record.model

    def set_aside(self, error: Exception) -> None:
        self.failure = explain(error)
        warn(f"{self.folder.name} cannot run: {self.failure}")

    def amend(self, **changes: object) -> None:
        """What has been found out about the model goes into each run's record."""
        self.runs = [run.with_model(**changes) for run in self.runs]
        self.unfinished = [run.with_model(**changes) for run in self.unfinished]


@dataclass
class Plan:
    cells: list[Cell]
    labels: Labels
    models: dict[str, ModelPlan] = field(default_factory=dict)  # by their folders' names
    listing: list[tuple[str, str, str]] = field(default_factory=list)
    left: dict[PurePosixPath, int] = field(default_factory=dict)  # the questions that each cell has yet to ask
    question_counts: dict[str, int] = field(default_factory=dict)  # by text task
    to_replace: dict[str, str] = field(default_factory=dict)  # as in the manifest
    families: dict[tuple[str, str, bool], list[str]] = field(default_factory=dict)  # of files that may share answers
    requests: int = 0

    @property
    def usable(self) -> list[ModelPlan]:
        return [each for each in self.models.values() if not each.failure]

    @property
    def may_need_fewer(self) -> bool:
        """Than its `requests`: a vote may stop early, and a script may leave requests as they are."""
        has_scripts = any(process_of(cell.settings.mitigation) for cell in self.cells)
        return any(self.left[cell.file] and (has_scripts or cell.settings.early_stop) for cell in self.cells)

    def describe(self) -> str:
        states = Counter(state for _, state, _ in self.listing)
        blocked = f", {states['blocked']:,} blocked" if states["blocked"] else ""
        requests = f"{'at most ' if self.may_need_fewer else ''}{self.requests:,} requests"
        return f"{len(self.cells):,} cells, {states['done']:,} done{blocked}; {requests} to make."

    def table(self) -> str:
        return aligned([("Cell", "State", "Requests"), *self.listing])
