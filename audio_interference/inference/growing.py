"""Telling whether a run's questions include all those of an earlier one, whose answers can then be kept."""

from collections.abc import Iterable

from audio_interference.results.record import RunRecord
from audio_interference.tasks.loading import spread_subset
from audio_interference.tasks.question import Question, digest_of

OF_THE_QUESTIONS = {"task_id", "limit", "questions"}  # the recorded names that may then differ


def includes(questions: list[Question], earlier: RunRecord, saved_ids: Iterable[str]) -> bool:
    """The record's digest proves it. A finished run's rows list its questions, and an unfinished one's are guessed."""
    by_id = {question.id: question for question in questions}
    guesses = (
        [by_id[saved] for saved in saved_ids if saved in by_id],
        spread_subset(questions, earlier.question_count),
        questions[: earlier.question_count],
    )
    return any(digest_of(guess) == earlier.questions_digest for guess in guesses)
