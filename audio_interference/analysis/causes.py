"""Why irrelevant audio flips answers: which questions, which clips, and what changes in the responses.

All of a folder's tests are one family, so that where there is no cause, at most one report in twenty claims any.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain

import numpy as np

from audio_interference.analysis.grouping import by_model_and_task, grouped, plain_runs
from audio_interference.analysis.scored_run import ResponseChange, ScoredRun
from audio_interference.analysis.significance import LEVEL, beyond_chance
from audio_interference.comparing.per_question import PerQuestion, average
from audio_interference.scoring.statistics import hypergeometric_tail

_DRAWS = 40_000  # the least p-value must pass the correction for a large study
_CLOSEST = 0.25  # the share of the questions that count as near-ties
_LEAST_CHANGE_IN_LENGTH = 0.05


@dataclass(frozen=True, eq=False)
class SameQuestions:
    p_value: float
    kinds: int  # of audio
    flips: int  # one for each question and kind
    questions: int  # that they fall on
    by_chance: float
    under_all: int


@dataclass(frozen=True, eq=False)
class NearTies:
    p_value: float
    flipped: int  # questions
    closest: int  # those of them that are among the near-ties
    by_chance: float
    margins: tuple[float, float]  # the medians of the flipped questions and of the others


@dataclass(frozen=True, eq=False)
class Clip:
    p_value: float  # allowing for the other clips of this model and task
    run: ScoredRun
    name: str
    flips: int
    uses: int
    others: float  # the share that flips in the rest of its run


@dataclass(frozen=True, eq=False)
class Responses:
    p_value: float  # allowing for the other runs and features of this model and task
    run: ScoredRun
    feature: str
    change: ResponseChange


Lead = SameQuestions | NearTies | Clip | Responses


@dataclass(frozen=True, kw_only=True)
class Causes:
    """Of one model and task. What is None or empty could not be tested."""

    runs: list[ScoredRun]
    has_flips: bool
    same_questions: SameQuestions | None
    near_ties: NearTies | None
    clips: list[Clip]  # this and the next have the strongest first
    responses: list[Responses]
    shown: set[Lead]  # beyond chance


def causes_among(runs: list[ScoredRun]) -> list[Causes]:
    heard = [run for run in plain_runs(runs) if run.is_irrelevant and not run.is_void]
    found = [_examine(group) for group in by_model_and_task(heard).values()]
    groups = [group for causes in found for group in _leads_of(causes) if group]
    shown = beyond_chance({group[0]: group[0] for group in groups})
    # Beside the strongest of a group, another is named only if it passes the strictest level.
    shown |= {lead for group in groups for lead in group if lead.p_value * len(groups) < LEVEL}
    return [replace(causes, shown=shown.intersection(chain(*_leads_of(causes)))) for causes in found]


def _leads_of(causes: Causes) -> list[list[Lead]]:
    """Each group is one test."""
    alone: list[list[Lead]] = [[each] for each in (causes.same_questions, causes.near_ties) if each]
    return [*alone, [*causes.clips], [*causes.responses]]


def _examine(runs: list[ScoredRun]) -> Causes:
    has_flips = any(run.flips.counts for run in runs)
    # In a model that samples, a shared seed would repeat the flips of chance.
    is_greedy = has_flips and not runs[0].decoding.is_sampled
    return Causes(
        runs=runs,
        has_flips=has_flips,
        same_questions=_same_questions(runs) if is_greedy else None,
        near_ties=_near_ties(runs) if is_greedy else None,
        clips=_clips(runs) if has_flips else [],
        responses=_responses(runs) if has_flips else [],
        shown=set(),
    )


def _flipped(runs: list[ScoredRun]) -> PerQuestion:
    """Above zero where a question flips in any of them."""
    return average([run.outcomes.flipped for run in runs if run.outcomes])


def _same_questions(runs: list[ScoredRun]) -> SameQuestions | None:
    """Two levels of one noise are nearly the same clip, so each kind of audio counts once."""
    kinds = list(map(_flipped, grouped(runs, lambda run: run.condition.family).values()))
    outcomes = runs[0].outcomes
    assert outcomes
    steady = outcomes.baseline_correct.differs_from(outcomes.control_correct)
    # A question that differs between two runs without audio would seem to flip under every kind.
    shared = reduce(np.intersect1d, (each.questions for each in kinds), steady.questions[~steady.values])
    if len(kinds) < 2 or not len(shared) or "noise_floor" not in runs[0].estimates:
        return None

    def marks(values: PerQuestion) -> np.ndarray:
        return values.means[np.isin(values.questions, shared)] > 0

    flips, was_right = np.array(list(map(marks, kinds))), marks(outcomes.baseline_correct)
    # Right answers may flip at another rate than wrong ones, so chance deals each its own flips.
    by_chance = sum(_dealt(flips[:, part]) for part in (was_right, ~was_right) if part.any()) + np.zeros(_DRAWS)
    questions = int(flips.any(axis=0).sum())
    p_value = float(1 + (by_chance <= questions).sum()) / (1 + _DRAWS)
    under_all = int(flips.all(axis=0).sum())
    return SameQuestions(p_value, len(kinds), int(flips.sum()), questions, float(by_chance.mean()), under_all)


def _dealt(flips: np.ndarray) -> np.ndarray:
    """How many questions flip at all, if each kind's flips fall on them at random. One count for each draw."""
    random, reached = np.random.default_rng(flips.shape), np.zeros(_DRAWS, int)
    for count in filter(None, flips.sum(axis=1)):
        reached += count - random.hypergeometric(reached, flips.shape[1] - reached, count)
    return reached


def _near_ties(runs: list[ScoredRun]) -> NearTies | None:
    shifts = next((run.outcomes.shifts for run in runs if run.outcomes and run.outcomes.shifts), None)
    if not shifts:
        return None
    _, margins, shares = shifts.margin.beside(_flipped(runs))
    if (flipped := shares > 0).all() or not flipped.any():
        return None
    is_close = margins <= np.quantile(margins, _CLOSEST)
    count, closest = int(flipped.sum()), int((flipped & is_close).sum())
    p_value = hypergeometric_tail(closest, count, int(is_close.sum()), len(margins))
    medians = float(np.median(margins[flipped])), float(np.median(margins[~flipped]))
    return NearTies(p_value, count, closest, count * float(is_close.mean()), medians)


def _clips(runs: list[ScoredRun]) -> list[Clip]:
    tests, found = sum(len(run.clues.by_clip) for run in runs), []
    for run in runs:
        total, all_flips = run.accuracy.questions, run.clues.flips
        for name, (flips, uses) in run.clues.by_clip.items():
            p_value = min(1.0, tests * hypergeometric_tail(flips, uses, all_flips, total))
            found.append(Clip(p_value, run, name, flips, uses, (all_flips - flips) / (total - uses)))
    found.sort(key=lambda clip: (clip.p_value, -clip.flips))
    return found[:1] + [clip for clip in found[1:] if clip.p_value < LEVEL]


def _responses(runs: list[ScoredRun]) -> list[Responses]:
    """The strongest run for each feature."""
    tests, found = sum(len(run.clues.responses) for run in runs), []
    for run in runs:
        for feature, change in run.clues.responses.items():
            grown = (change.with_audio - change.without) * np.sign(change.test.value)
            counts = grown > (_LEAST_CHANGE_IN_LENGTH * change.without if feature == "length" else 0)
            p_value = change.test.p_value if counts and change.test.p_value is not None else 1
            found.append(Responses(min(1.0, tests * p_value), run, feature, change))
    found.sort(key=lambda each: (each.p_value, -abs(each.change.test.value)))
    return [group[0] for group in grouped(found, lambda each: each.feature).values()]
