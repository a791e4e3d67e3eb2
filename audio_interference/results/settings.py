"""A run's settings as one value, and their names in a record."""

from dataclasses import dataclass, replace
from typing import Any, Self

from audio_interference.conditions.condition import TEXT_ONLY, Condition, OnlyNamed
from audio_interference.conditions.kinds import DatasetSplit, parse_condition
from audio_interference.conditions.mixture import MIXED, parse_sound
from audio_interference.conditions.needed import NeededAudio
from audio_interference.conditions.scripted import SCRIPTED
from audio_interference.requests.mitigations import MITIGATIONS, PROMPT, Mitigation, papers_mitigation
from audio_interference.requests.request import Sampling
from audio_interference.tasks.task import Listening, Task
from audio_interference.terminal.errors import UserError

TEXT_BENCH, TEXT_BENCH_INTERFERENCE = TASK_TYPES = ("text_bench", "text_bench_interference")

# The recorded names that vary among the runs of one comparison. Any other difference may flip answers by itself.
PER_CELL = {"task_id", "questions", "limit", "task_type", "task_split", "audio", "listening", "seed", "early_stop"}
OF_MITIGATION = {"mitigate_prompt", "mitigation_name"}
DECODING = {"temperature", "num_samples", "repeats", "direct", *OF_MITIGATION}  # a sweep varies them for one model
RECORDED_NAMES = {*PER_CELL, *DECODING, "top_p", "max_tokens", "unfiltered"}


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """All that affects a run's answers, apart from the model."""

    task: Task
    condition: Condition
    mitigation: Mitigation
    sampling: Sampling
    seed: int
    limit: int | None
    repeats: int = 1  # samples that are each graded alone, and so never those of a vote
    early_stop: bool = False  # of a vote
    direct: bool = False  # the letter alone is asked for

    @property
    def num_samples(self) -> int:
        return self.mitigation.votes * self.repeats

    def to_record(self, questions_digest: str) -> dict[str, Any]:
        """A name that released records lack is left out wherever a run behaves as they did."""
        text_only = self.condition == TEXT_ONLY
        values = {
            "task_id": self.task.source,
            "limit": self.limit,
            "questions": questions_digest,
            "task_type": TEXT_BENCH if text_only else TEXT_BENCH_INTERFERENCE,
            "task_split": None if text_only else str(self.condition),
            "audio": self.condition.audio,
            "mitigate_prompt": self.mitigation.name == PROMPT.name,
            "temperature": self.sampling.temperature,
            "top_p": self.sampling.top_p,
            "max_tokens": self.sampling.max_tokens,
            "num_samples": self.num_samples,
            "seed": self.seed,
        }
        if self.mitigation.name not in ("", PROMPT.name):
            values["mitigation_name"] = self.mitigation.name
        if self.task.listening:
            values["listening"] = str(self.task.listening)
        if self.repeats > 1:
            values["repeats"] = self.repeats
        if self.early_stop:
            values["early_stop"] = True
        if self.direct:
            values["direct"] = True
        if self.sampling.unfiltered:
            values["unfiltered"] = True
        return values

    @classmethod
    def from_record(cls, values: dict[str, Any], dataset_revision: str | None) -> Self:
        listening = Listening(values["listening"]) if values.get("listening") else None
        condition = _read_condition(values["audio"], values["task_split"], listening)
        split = condition.split if isinstance(condition, DatasetSplit) else None
        return cls(
            task=Task(str(values["task_id"]), dataset_revision, split, listening=listening),
            condition=condition,
            mitigation=_read_mitigation(values),
            sampling=Sampling(
                temperature=float(values["temperature"]),
                top_p=float(values["top_p"]),
                max_tokens=values["max_tokens"],
            ).with_filters(not values.get("unfiltered")),
            seed=int(values["seed"]),
            limit=values["limit"],
            repeats=int(values.get("repeats", 1)),
            early_stop=bool(values.get("early_stop")),
            direct=bool(values.get("direct")),
        )


def _read_condition(audio: str | None, task_split: str, listening: Listening | None) -> Condition:
    if not audio:
        return TEXT_ONLY
    if listening:
        return NeededAudio(listening)
    if audio == DatasetSplit(task_split).audio:
        return DatasetSplit(task_split)
    try:
        is_of_parts = audio.startswith((MIXED, SCRIPTED))  # the name of a folder that is gone may hold a plus
        return (parse_sound if is_of_parts else parse_condition)(str(task_split))
    except UserError:  # from a later release, or from someone's own copy
        return OnlyNamed(str(task_split))


def _read_mitigation(values: dict[str, Any]) -> Mitigation:
    votes = 1 if values.get("repeats") else int(values["num_samples"])
    if name := values.get("mitigation_name"):
        return replace(MITIGATIONS.get(name) or Mitigation(name=str(name)), votes=votes)
    return papers_mitigation(bool(values["mitigate_prompt"]), votes)
