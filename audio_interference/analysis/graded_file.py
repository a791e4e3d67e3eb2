"""Reading a result file once for all that the analysis needs of it."""

import functools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audio_interference.analysis.decoding import Decoding
from audio_interference.analysis.scored_run import ExampleQuery, StimulusDigests, Tokens
from audio_interference.answers.choices import Choices
from audio_interference.answers.prompts import INSTRUCTION_END
from audio_interference.answers.types import PAPERS_TYPES, AnswerType
from audio_interference.answers.voting import fewest_more
from audio_interference.comparing.pairing import GradedRun, question_numbers
from audio_interference.provenance.stimuli import HeardClips
from audio_interference.results.description import RunDescription
from audio_interference.results.reading import ResultRow, read_results
from audio_interference.scoring import paper, robust
from audio_interference.scoring.grading import Grade, grade, grade_each_sample, refuse_repeated_ids
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.seeds import digest
from audio_interference.terminal.errors import UserError

_MOST_LIKELY_REFUSALS = 0.2
_SHOWN_FIELDS = ("query", "clip", "clip_fingerprint", "transcript", "mitigated_clip", "hint")


class Shown(NamedTuple):
    """What the page would show of a row."""

    fields: Row
    question: str | None
    answer_type: AnswerType
    choices: Choices
    responses: list[str]  # each that is graded. Of a vote, the first sample on the winning side

    @property
    def query(self) -> str:
        return str(self.fields["query"] or "")

    @property
    def question_and_options(self) -> str:
        if self.question is None:
            return self.query.rpartition(INSTRUCTION_END)[2]
        return self.answer_type.query(self.question, self.choices, template="{question}\n\n{options}").rstrip()


@dataclass
class GradedFile:
    graded: GradedRun
    paper_correct: list[tuple[bool, ...] | None]  # of each graded answer, where its rules apply. These follow the rows
    shown: list[Shown]
    spent: list[Tokens]
    clip_samples: list[str | None]
    marks: list[tuple[bool, ...]]  # whether each sample is right, of those that were drawn whatever the others said
    cut: list[float] = field(
        default_factory=list
    )  # the share of each row's samples that ran out of tokens, or may have
    cut_by_server: int = 0  # responses that an endpoint ended below our cap

    @functools.cached_property
    def question_numbers(self) -> list[int]:
        return question_numbers(self.graded)

    @functools.cached_property
    def tokens(self) -> Tokens:
        counts = [each for each, graded in zip(self.spent, self.graded.grades, strict=True) if not graded.failed]
        return Tokens(_total([each.prompt for each in counts]), _total([each.completion for each in counts]))

    @property
    def decoding(self) -> Decoding:
        description = self.graded.description
        return Decoding(description.mitigation, description.temperature, description.repeats, description.direct)

    @property
    def stimuli(self) -> StimulusDigests:
        rows = sorted(zip(self.question_numbers, self.graded.grades, strict=True), key=lambda row: row[0])
        questions = self.graded.description.questions_digest or digest([f"{n} {each.gold}" for n, each in rows])
        samples = [self.clip_samples[each.position] for _, each in rows]
        of_samples = None if None in samples else digest(list(map(str, samples)))
        return StimulusDigests(questions, HeardClips(digest([each.clip or "" for _, each in rows]), of_samples))

    def example_query(self, answered: list[Grade]) -> ExampleQuery:
        first = min(answered, key=lambda graded: self.question_numbers[graded.position])
        shown = self.shown[first.position]
        clip = {name: str(shown.fields[name] or "") for name in ("clip", "clip_fingerprint")}
        return ExampleQuery(first.name, shown.query, {"id": first.name, **clip})

    def for_one_answer(self, spent: Tokens) -> float | None:
        """Repeats are the study's cost, and not that of using the model."""
        if spent.completion is None:
            return None
        return (spent.prompt or 0) + spent.completion / self.graded.description.repeats


def load(description: RunDescription) -> GradedFile:
    run = GradedFile(GradedRun(description), [], [], [], [], [])
    add_row = _add_samples if description.repeats > 1 else _add_vote
    cap = description.record.settings.sampling.max_tokens if description.record else None
    too_short = []
    for position, row in enumerate(read_results(description.path)):
        add_row(run, position, row)
        run.cut.append(_share_cut(row, run.graded.grades[-1]))
        if run.cut[-1] and _is_too_short_to_be_cut(row, cap):
            too_short.append(position)
        run.cut_by_server += _count(row.fields.get("cut_by_server")) or 0
        run.clip_samples.append(row.fields.get("clip_samples"))
        run.spent.append(Tokens(_count(row.fields.get("prompt_tokens")), _count(row.fields.get("completion_tokens"))))
    if len(too_short) <= _MOST_LIKELY_REFUSALS * len(run.cut):  # more suggest a lower limit inside the user's own code
        for position in too_short:
            run.cut[position] = 0
    refuse_repeated_ids(description.path, run.graded.grades)
    if problem := description.unlike_its_record(len(run.graded.grades)):
        raise UserError(f"{problem}. Copy it again, or repeat the command that made it")
    return run


def _add_vote(run: GradedFile, position: int, row: ResultRow) -> None:
    """One response is a vote of one."""
    verdict = robust.judge(row)
    answers = [answer for answer, _ in verdict.readings]
    run.graded.add(row, grade(position, row, verdict))
    run.paper_correct.append((paper.judge(row).correct,) if _paper_can_score(run, row) else None)
    run.shown.append(_shown(row, [row.responses[answers.index(verdict.extracted)]]))
    always_drawn = answers[: fewest_more([], row.planned_samples)] if row.planned_samples else answers
    marks = (row.answer_type.same(answer, row.gold, row.choices) for answer in always_drawn)
    run.marks.append(tuple(marks) if len(always_drawn) > 1 else ())


def _add_samples(run: GradedFile, position: int, row: ResultRow) -> None:
    if not row.failed and len(row.responses) != run.graded.description.repeats:
        raise UserError(f"line {row.line} has another number of samples than its run drew. Repeat the run")
    run.graded.add(row, graded := grade_each_sample(position, row, robust.judge))
    by_paper = grade_each_sample(position, row, paper.judge).alone if _paper_can_score(run, row) else ()
    run.paper_correct.append(tuple(each.correct for each in by_paper) or None)
    run.shown.append(_shown(row, row.responses))
    run.marks.append(tuple(each.correct for each in graded.alone))


def _share_cut(row: ResultRow, graded: Grade) -> float:
    """Where a backend does not say why a response ended, one without an answer may have been cut."""
    samples = zip(row.truncated, graded.alone or [graded] * len(row.truncated), strict=True)
    return sum(each.extracted is None if cut is None else cut for cut, each in samples) / max(1, len(row.truncated))


def _is_too_short_to_be_cut(row: ResultRow, cap: int | None) -> bool:
    """A token has at least one byte."""
    is_short = all(len(response.encode(errors="replace")) < (cap or 0) for response in row.responses)
    return is_short and not any(row.truncated)


def _paper_can_score(run: GradedFile, row: ResultRow) -> bool:
    return row.answer_type in PAPERS_TYPES and not row.planned_samples and not run.graded.description.direct


def _count(value: Any) -> int | None:
    return value if type(value) is int else None


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _shown(row: ResultRow, responses: list[str]) -> Shown:
    kept = {name: row.fields.get(name) for name in _SHOWN_FIELDS}
    return Shown(kept, row.question, row.answer_type, row.choices, responses)
