"""Every graded answer of a folder, one run at a time."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.analysis.graded_file import GradedFile, load
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.comparing.comparison import paired_questions
from audio_interference.comparing.pairing import GradedRun
from audio_interference.comparing.questions import Paired
from audio_interference.scoring.grading import Grade


class Answer(NamedTuple):
    """What is unknown is None."""

    id: str
    sample: int
    subject: str
    clip: str | None
    transcript: str | None
    question: str
    key: str
    response: str | None
    extracted: str | None
    truncated: bool | None
    correct: bool | None
    baseline_correct: bool | None
    flipped: bool | None


def answers_of(runs: list[ScoredRun]) -> Iterator[Iterator[Answer]]:
    @functools.lru_cache(maxsize=2)
    def grades_of(text_only: ListedRun) -> GradedRun:
        return load(text_only.description).graded

    def of_run(run: ScoredRun) -> Iterator[Answer]:
        source, paired = run.source, {}
        baseline = grades_of(source.baseline) if source.baseline and (run.comparison or run.listened) else None
        control = grades_of(source.control) if source.control and "noise_floor" in run.estimates else None
        own = load(source.description)
        if baseline:
            questions = paired_questions([own.graded, baseline, *filter(None, [control])], may_be_pilot=True)
            paired = {each.audio.position: each for each in questions}
        for graded in own.graded.grades:
            yield from _samples(run, own, graded, paired.get(graded.position))

    return map(of_run, runs)


def _samples(run: ScoredRun, own: GradedFile, graded: Grade, question: Paired | None) -> Iterator[Answer]:
    """A vote is one answer, and each repeat is one."""
    shown = own.shown[graded.position]
    clip, transcript = (
        None if (value := shown.fields[name]) is None else str(value) for name in ("clip", "transcript")
    )
    for place, sample in enumerate(graded.alone or [graded]):
        paired = question.samples[place] if question and not question.baseline.failed else None
        counts = run.comparison and question and not question.failed
        yield Answer(
            id=graded.name,
            sample=place,
            subject=graded.subject,
            clip=clip,
            transcript=transcript,
            question=shown.question_and_options if shown.question is None else shown.question,
            key=graded.gold,
            response=None if graded.failed else shown.responses[place],
            extracted=sample.extracted,
            truncated=sample.truncated,
            correct=None if graded.failed else sample.correct,
            baseline_correct=paired.baseline.correct if paired else None,
            flipped=paired.flipped if counts and paired else None,
        )
