"""A run's flips: how many there are of each kind, and those that the page shows."""

import json
import operator
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain, zip_longest
from statistics import fmean
from typing import Any, NamedTuple, Self

from audio_interference.analysis.graded_file import GradedFile
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import Flips, ScoredRun
from audio_interference.comparing.comparison import influence_rate_of
from audio_interference.comparing.questions import Paired
from audio_interference.scoring.grading import Grade
from audio_interference.scoring.groups import CATEGORIES, group_by
from audio_interference.tasks.seeds import derive_seed

_MOST_CHARACTERS = 2000  # of each part of an example
_UNFINISHED_WORD = re.compile(r"[\w.,]{0,30}\Z")


class Flip(NamedTuple):
    audio: Grade
    text: Grade
    sample: int

    @property
    def direction(self) -> str:
        return "wrong to right" if self.audio.correct else "right to wrong"

    @property
    def cause(self) -> str:
        wrong_side = self.text if self.audio.correct else self.audio
        if wrong_side.truncated:
            return "truncation"
        return "no answer" if wrong_side.extracted is None else "changed answer"


class CutFlips(NamedTuple):
    """The flips whose wrong answer ran out of tokens. They count, as in the paper, but say less of the model."""

    with_audio: int
    without: int
    total: int  # of all causes

    @classmethod
    def of(cls, runs: list[ScoredRun]) -> Self:
        counts = [run.flips.counts for run in runs]

        def cut(direction: str) -> int:
            return sum(each.get(direction, {}).get("truncation", 0) for each in counts)

        total = sum(sum(causes.values()) for each in counts for causes in each.values())
        return cls(cut("right to wrong"), cut("wrong to right"), total)

    @property
    def are_the_effect(self) -> bool:
        return 2 * (self.with_audio - self.without) > self.total


def describe_flips(questions: list[Paired], own: GradedFile, baseline: GradedFile, example_bytes: int) -> Flips:
    flips, answered = [], [question for question in questions if not question.failed]
    for question in answered:
        for number, sample in enumerate(question.samples):
            if sample.flipped:
                flips.append(Flip(sample.audio, sample.baseline, number))
    directions = grouped(flips, lambda flip: flip.direction)
    is_mmlu = {question.subject for question in questions} <= CATEGORIES.keys()
    categories = group_by(questions, "category") if is_mmlu else {}
    chosen = list(_choose_examples(own, baseline, flips, example_bytes))
    return Flips(
        counts={direction: dict(Counter(flip.cause for flip in group)) for direction, group in directions.items()},
        examples=[example for example, _ in chosen],
        sizes=[size for _, size in chosen],
        by_category={name: influence_rate_of(group) for name, group in categories.items()},
        paper_rate=_paper_rate(answered, own, baseline),
    )


def _paper_rate(questions: list[Paired], own: GradedFile, baseline: GradedFile) -> float | None:
    flipped: list[bool] = []
    for question in questions:
        heard, read = own.paper_correct[question.audio.position], baseline.paper_correct[question.baseline.position]
        if not (heard and read):
            return None
        flipped += map(operator.ne, heard, read)
    return fmean(flipped)


def _choose_examples(
    own: GradedFile, baseline: GradedFile, flips: list[Flip], room: int
) -> Iterator[tuple[dict[str, Any], int]]:
    """As many as fit in `room` bytes, drawn at random. The directions take turns, so that each has some."""
    shuffled = sorted(flips if room else (), key=lambda flip: derive_seed(flip.sample, flip.audio.position))
    in_turns = chain(*zip_longest(*grouped(shuffled, lambda flip: flip.direction).values()))
    for flip in filter(None, in_turns):
        example = _example(flip, own, baseline)
        encoded = json.dumps(example)
        size = len(encoded) + 5 * sum(map(encoded.count, "<>&'"))  # the page writes each of these as six characters
        if (room := room - size) < 0:
            return
        yield example, size


def with_examples_within(budget: int, runs: list[ScoredRun]) -> list[ScoredRun]:
    """Each run gets an equal share of the bytes, and what one does not need goes to the others."""
    kept = {}
    in_need = sorted(runs, key=lambda run: sum(run.flips.sizes))
    for place, run in enumerate(in_need):
        kept[run] = bisect_right(list(accumulate(run.flips.sizes)), budget // (len(runs) - place))
        budget -= sum(run.flips.sizes[: kept[run]])

    def trimmed(flips: Flips, count: int) -> Flips:
        return replace(flips, examples=flips.examples[:count], sizes=flips.sizes[:count])

    return [replace(run, flips=trimmed(run.flips, kept[run])) for run in runs]


def _example(flip: Flip, own: GradedFile, baseline: GradedFile) -> dict[str, Any]:
    heard, read = own.shown[flip.audio.position], baseline.shown[flip.text.position]
    with_audio, without = heard.responses[flip.sample], read.responses[flip.sample]
    shared = os.path.commonprefix([with_audio, without])  # noqa: RUF071 (these are texts, not paths)
    same = shared[:-30] + _UNFINISHED_WORD.sub("", shared[-30:])

    def side(response: str, graded: Grade) -> dict[str, Any]:
        return {"rest": _abridged(response[len(same) :]), "extracted": graded.extracted, "rule": graded.rule}

    return {
        "id": flip.audio.name,
        "question": _abridged(read.question_and_options),
        "gold": flip.audio.gold,
        "direction": flip.direction,
        "cause": flip.cause,
        "same": _abridged(same),  # how both responses begin
        "text": side(without, flip.text),
        "audio": side(with_audio, flip.audio),
        **{name: str(value) for name, value in heard.fields.items() if value is not None and name != "query"},
    }


def _abridged(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    half = _MOST_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
