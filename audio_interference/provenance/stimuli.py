"""Whether saved answers were given to these questions and these clips."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import xxhash

from audio_interference.results.record import RunRecord
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.loading import spread_subset
from audio_interference.tasks.question import Question, digest_of_questions
from audio_interference.terminal.errors import UserError

if TYPE_CHECKING:
    from audio_interference.audio.codec import Samples
    from audio_interference.conditions.condition import Clips

OF_THE_QUESTIONS = {"task_id", "limit", "questions"}  # the recorded names that may differ where a run grows


def includes(questions: list[Question], earlier: RunRecord, saved_ids: Iterable[str]) -> bool:
    """The record's digest proves it. A finished run's rows list its questions, and an unfinished one's are guessed."""
    by_id = {question.id: question for question in questions}
    guesses = (
        [by_id[saved] for saved in saved_ids if saved in by_id],
        spread_subset(questions, earlier.question_count),
        questions[: earlier.question_count],
    )
    return any(digest_of_questions(guess) == earlier.questions_digest for guess in guesses)


def digest_of_samples(audio: "Samples") -> str:
    return xxhash.xxh3_64_hexdigest(audio.tobytes())


def changed_clip(questions: list[Question], clips: "Clips", rows: Iterable[Row]) -> str | None:
    """In words, the first clip that is not what its row says the model heard."""
    saved = {row["id"]: (row.get("clip"), row.get("clip_fingerprint"), row.get("clip_samples")) for row in rows}
    for question in questions:  # in dataset order, in which a dataset's audio streams
        if question.id not in saved:
            continue
        clip, (name, fingerprint, samples) = clips.identify(question), saved[question.id]
        if clip.fingerprint != fingerprint and not _sounds_like(samples, clips, question):
            change = f"{name} has changed" if name == clip.name else f"{name} is now {clip.name}"
            return f"for question {question.id}, {change}"
    return None


def _sounds_like(samples: str | None, clips: "Clips", question: Question) -> bool:
    try:
        return bool(samples) and digest_of_samples(clips.load(question)) == samples
    except UserError:
        return False


@dataclass(frozen=True, eq=False)
class HeardClips:
    """All of a run's clips. Either digest shows two runs to have had the same, and older rows have only the first."""

    sources: str  # their files, or what they were made from. Two processors may round those differently
    samples: str | None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HeardClips):
            return NotImplemented
        return self.sources == other.sources or (self.samples is not None and self.samples == other.samples)

    def __hash__(self) -> int:
        return 0  # equal values need not share either digest
