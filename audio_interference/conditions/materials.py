"""Opening the questions and clips that runs need, each once in a command."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from audio_interference.audio.folders import ClipChecker
from audio_interference.conditions.condition import TEXT_ONLY, Clips, Condition
from audio_interference.conditions.kinds import KINDS, DatasetSplit, Noise, Silence
from audio_interference.conditions.mixture import Mixture, parse_sound
from audio_interference.conditions.needed import NeededAudio
from audio_interference.conditions.recognition import generated_like
from audio_interference.conditions.scripted import Scripted
from audio_interference.tasks.loading import load_questions, spread_subset
from audio_interference.tasks.question import Question, digest_of_questions
from audio_interference.tasks.rows import QuestionSet
from audio_interference.tasks.sources import Source
from audio_interference.tasks.task import SPOKEN_PREFIX, Listening, Task
from audio_interference.tasks.task_file import open_task
from audio_interference.terminal.errors import UserError, suggest
from audio_interference.terminal.messages import say


@dataclass(frozen=True)
class Stimuli:
    """The questions of a run and the clips that go with them."""

    questions: list[Question]
    clips: Clips | None
    generated_as: str | None = None  # of a dataset's split

    def prepare(self, questions: Sequence[Question]) -> None:
        if self.clips:
            self.clips.prepare(questions)

    @property
    def is_prepared(self) -> bool:
        return not self.clips or self.clips.is_prepared(self.questions)

    @functools.cached_property
    def questions_digest(self) -> str:
        return digest_of_questions(self.questions)


class Materials:
    """It remembers what it has read, so make a new one to see files that have changed."""

    def __init__(self, skip_bad_clips: bool = False, open_script: Callable[[Scripted], Scripted] | None = None) -> None:
        self._open_script = open_script
        self._checker = ClipChecker(skip_bad_clips)
        self._tasks: dict[str, Task] = {}
        self._sources: dict[tuple[str, str | None], Source] = {}
        self._questions: dict[Task, QuestionSet] = {}
        self._stimuli: dict[tuple[Task, Condition, int, int | None], Stimuli] = {}

    def task(self, task_id: str) -> Task:
        if task_id.startswith(SPOKEN_PREFIX) and not os.path.exists(task_id):  # noqa: PTH110 (any text may be an id)
            raise UserError(f"{task_id} is a listening task. Give it to --listening")
        if task_id not in self._tasks:
            task, source = open_task(task_id)
            self._tasks[task_id], self._sources[task.source, task.revision] = task, source
        return self._tasks[task_id]

    def listening(self, task_id: str) -> tuple[Task, NeededAudio]:
        """What `--listening` means: a task with clips of its own, or spoken:TASK."""
        source = Listening.SPOKEN if task_id.startswith(SPOKEN_PREFIX) else Listening.CLIPS
        return replace(self.task(task_id.removeprefix(SPOKEN_PREFIX)), listening=source), NeededAudio(source)

    def splits(self, task: Task) -> list[str]:
        return list(self._source(task).splits)

    def choose(self, task: Task, task_split: str | None, with_audio: bool = True) -> tuple[Task, Condition]:
        """What `--task_split` means for a task: one of its splits, or else a condition that is spelt out."""
        if not task_split:
            return task, TEXT_ONLY
        splits = self.splits(task)
        if task_split in splits:
            task = replace(task, split=task_split)
            if with_audio and not self._load(task).audio_column:
                raise UserError(
                    f"the split {task_split} of {task.source} has no `audio` column. Use --task_split "
                    "silence:duration=5, noise:duration=5 or clips:path=FOLDER, or --task_type text_bench"
                )
            return task, DatasetSplit(task_split) if with_audio else TEXT_ONLY
        for split in set(splits) & set(task_split.split("+")) - KINDS.keys():
            raise UserError(f"the split {split} cannot be mixed. Give the folder of its clips, as clips:path=FOLDER")
        if (kind := task_split.partition(":")[0]) not in KINDS and "+" not in task_split and ".py" not in task_split:
            hint = suggest(kind, dict.fromkeys([*KINDS, *splits]))
            raise UserError(f"{task_split!r} is neither an audio condition nor a split of {task.source}. {hint}")
        condition = parse_sound(task_split)
        is_bare = task_split == kind and kind in (Silence.kind, Noise.kind)
        if with_audio and is_bare and self._load(task).audio_column == "audio":  # as in the paper's datasets
            raise UserError(
                f"{task.source} has its own audio, and no split {task_split}. Use {', '.join(splits)}, "
                f"or write {condition} to make the clips instead"
            )
        return task, self._opened(condition) if with_audio else TEXT_ONLY

    def _opened(self, condition: Condition) -> Condition:
        if isinstance(condition, Mixture):
            return Mixture(tuple(map(self._opened, condition.sounds)))
        return self._open_script(condition) if self._open_script and isinstance(condition, Scripted) else condition

    def stimuli(self, task: Task, condition: Condition, seed: int, limit: int | None) -> Stimuli:
        key = task, condition, seed, limit
        if key not in self._stimuli:
            whole = self._load(task)
            asked = replace(whole, questions=spread_subset(whole.questions, limit))
            clips = condition.open_clips(asked, seed, self._checker)
            like = generated_like(clips, asked.questions) if clips and isinstance(condition, DatasetSplit) else None
            self._stimuli[key] = Stimuli(asked.questions, clips, str(like) if like else None)
        return self._stimuli[key]

    def _source(self, task: Task) -> Source:
        return self._sources[task.source, task.revision]

    def _load(self, task: Task) -> QuestionSet:
        if task not in self._questions:
            loaded = load_questions(task, self._source(task))
            if all(loaded.account != other.account for other in self._questions.values()):  # as of a spoken twin
                say(loaded.account)
            self._questions[task] = loaded
        return self._questions[task]
