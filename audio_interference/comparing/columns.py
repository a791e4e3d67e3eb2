"""From paired questions to a value for each, with what the failed ones could have given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from audio_interference.comparing.per_question import Bounds, PerQuestion
from audio_interference.comparing.questions import Paired, disturbance
from audio_interference.scoring.grading import Grade

Marks = tuple[Sequence[bool], Sequence[bool]]  # of a question's samples, with audio and without


class Columns:
    """Of at least one question that failed in no run."""

    def __init__(self, questions: Sequence[Paired], numbers: Sequence[int] | None = None) -> None:
        self._all = sorted(zip(numbers or range(len(questions)), questions, strict=True), key=lambda each: each[0])
        self._failed = {number: question for number, question in self._all if question.failed}
        self._numbers = np.array([number for number, _ in self._all if number not in self._failed], np.uint64)
        self.answered = [question for number, question in self._all if number not in self._failed]
        self.failed = list(self._failed.values())

    def of(
        self, values: Sequence[Any], kind: type = bool, bounds: Callable[[Paired], Bounds] | None = None
    ) -> PerQuestion:
        """`values` are those of `answered`."""
        left_out = {number: bounds(question) for number, question in self._failed.items()} if bounds else {}
        return PerQuestion(self._numbers, np.array(values, kind), left_out)

    def marks(
        self, mark: Callable[[Paired], bool], bounds: Callable[[Paired], Bounds] = lambda _: (0, 1)
    ) -> PerQuestion:
        """A yes or a no for each question, or for each of its samples where several are graded alone."""
        if len(self.answered[0].samples) > 1:
            return self.of([list(map(mark, question.samples)) for question in self.answered], bool, bounds)
        return self.of(list(map(mark, self.answered)), bool, bounds)

    def continuous(self, value: Callable[[Paired], float | None], bounds: Bounds) -> PerQuestion:
        """A question is left out where its value is None, too."""
        values = {number: None if question.failed else value(question) for number, question in self._all}
        known = {number: each for number, each in values.items() if each is not None}
        left_out = {number: bounds for number in values if number not in known}
        return PerQuestion(np.array(list(known), np.uint64), np.array([*known.values()]), left_out, is_continuous=True)

    def correct(self, side: Callable[[Paired], Grade]) -> PerQuestion:
        return self.marks(lambda each: side(each).correct, lambda each: side(each).bounds)

    @property
    def flipped(self) -> PerQuestion:
        audio, baseline = self.correct(lambda each: each.audio), self.correct(lambda each: each.baseline)
        return replace(audio.differs_from(baseline), clips=self.clips)

    def disturbance(self, marks: Sequence[Marks]) -> PerQuestion:
        least = -1 / (min(map(len, marks[0])) - 1)
        return replace(self.of([disturbance(*each) for each in marks], float, lambda _: (least, 1)), is_signed=True)

    @cached_property
    def clips(self) -> tuple[PerQuestion, ...]:
        """Each question's clip by number, where a few clips serve many questions."""
        seen: dict[str | None, int] = {}
        clips = [seen.setdefault(question.audio.clip, len(seen)) for _, question in self._all]
        if not 1 < len(seen) < len(clips) or not all(question.audio.clip for question in self.answered):
            return ()
        return (PerQuestion(np.array([number for number, _ in self._all], np.uint64), np.array(clips, np.int32)),)
