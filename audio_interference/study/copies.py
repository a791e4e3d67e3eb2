"""Telling a copy of a task or of a folder of clips from a namesake, by the answers that are saved for the original."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from audio_interference.conditions.condition import TEXT_ONLY, Condition, Role
from audio_interference.conditions.kinds import DatasetSplit
from audio_interference.conditions.materials import Materials
from audio_interference.provenance.stimuli import changed_clip, includes
from audio_interference.results.manifest import Manifest
from audio_interference.results.record import RunRecord
from audio_interference.results.saved import answered_rows, record_of_answers, saved_rows
from audio_interference.study.labels import Heir, has_moved
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError


@dataclass(frozen=True)
class Copies:
    folder: Path
    manifest: Manifest
    materials: Materials

    def of_task(self, task: Task) -> Heir:
        """Its questions must be the same, and so must the clips that come with them."""

        def is_same(path: Path, record: RunRecord) -> bool:
            condition = record.settings.condition
            if isinstance(condition, DatasetSplit):
                own_task = replace(task, split=condition.split)
                return condition.split in self.materials.splits(task) and self._gave(path, record, own_task, condition)
            return self._gave(path, record, task, condition if condition.role is Role.NEEDED else TEXT_ONLY)

        def inherits(label: str, earlier: str) -> bool:
            files = [file for file, cell in self.manifest.cells.items() if cell.task == label]
            return has_moved(label, earlier) or self._all(files, is_same)

        return inherits

    def of_audio(self, task_name: str, task: Task, condition: Condition) -> Heir:
        def is_same(path: Path, record: RunRecord) -> bool:
            return record.settings.condition.audio == condition.audio and self._gave(path, record, task, condition)

        def inherits(label: str, earlier: str) -> bool:
            files = [file for file in self.manifest.cells if PurePosixPath(file).name == f"{label}_{task_name}.jsonl"]
            return has_moved(label, earlier) or self._all(files, is_same)

        return inherits

    def _all(self, files: list[str], is_same: Callable[[Path, RunRecord], bool]) -> bool:
        saved = list(self._one_of_each_name(files))
        try:
            return bool(saved) and all(is_same(path, record) for path, record in saved)
        except UserError:
            return False

    def _one_of_each_name(self, files: list[str]) -> Iterator[tuple[Path, RunRecord]]:
        """Other models and mitigations were given the same."""
        names = set()
        for path in (self.folder / file for file in files):
            if path.name not in names and (record := record_of_answers(path)):
                names.add(path.name)
                yield path, record

    def _gave(self, path: Path, record: RunRecord, task: Task, condition: Condition) -> bool:
        stimuli = self.materials.stimuli(task, condition, record.settings.seed, record.settings.limit)
        if not includes(stimuli.questions, record, (str(row.get("id")) for row in saved_rows(path))):
            return False
        return not (stimuli.clips and changed_clip(stimuli.questions, stimuli.clips, answered_rows(path)))
