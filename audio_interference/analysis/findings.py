"""What a study shows of the audio's effect. The first finding answers the study's question."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from statistics import fmean

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.evidence import Evidence, is_beyond_chance
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.listening import Listener
from audio_interference.analysis.overview import Entry, ModelRow, Overview
from audio_interference.analysis.ranking import Ranked, Ranking
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.scoring.accuracy import MOST_MISSING
from audio_interference.scoring.estimates import Estimate

SMALL_EFFECT = 0.03  # to call an effect small, its whole interval must lie below this
_SLIGHT_SHIFT = 0.005  # any added token moves probabilities a little, and a precise measure finds even that


class Conclusion(Enum):
    """On whether audio changes a model's answers. Only the last says that it does not."""

    CHANGES = auto()
    MISSING_ANSWERS = auto()
    UNFINISHED = auto()
    NO_CONTROL = auto()
    SAMPLES = auto()
    IMPRECISE = auto()
    LITTLE_OR_NONE = auto()


@dataclass(frozen=True)
class NothingShown:
    runs: list[ScoredRun]  # with audio. Each has a side without answers


@dataclass(frozen=True, kw_only=True)
class ModelEffect:
    row: ModelRow
    conclusion: Conclusion
    entries: list[Entry]  # all of irrelevant audio, or all of hints
    quoted: Entry  # the one that the conclusion rests on most
    was_checked_for_listening: bool


@dataclass(frozen=True)
class AudioEffect:
    is_of_hints: bool
    models: list[ModelEffect]  # in the order of `Conclusion`, and then the most disturbed first

    @property
    def alike(self) -> list[ModelEffect]:
        """Those with the first one's conclusion, which is the finding's."""
        return [model for model in self.models if model.conclusion is self.models[0].conclusion]


@dataclass(frozen=True)
class MostDisturbed:
    first: Ranked
    close: list[str]  # the models over which its lead may be chance


@dataclass(frozen=True)
class WorstAudio:
    first: Ranked  # it passes every other beyond chance
    second: Ranked | None  # None unless it is beyond the noise floor too


@dataclass(frozen=True)
class MayBeDeaf:
    models: list[Listener]


Finding = NothingShown | AudioEffect | MostDisturbed | WorstAudio | MayBeDeaf


def findings_of(
    overview: Overview,
    ranking: Ranking | None,
    conditions: list[Ranked],
    listeners: dict[str, Listener],
    evidence: dict[ScoredRun, Evidence],
) -> Iterator[Finding]:
    irrelevant, hints = (_audio_effect(overview, of_hints, listeners, evidence) for of_hints in (False, True))
    heard = [run for row in overview.rows for run in row.runs if run.is_irrelevant]
    if irrelevant:
        yield irrelevant
    elif heard or not hints:
        yield NothingShown(heard)
    if irrelevant and irrelevant.models[0].conclusion is Conclusion.CHANGES:
        if ranking and sum(model.rank is not None for model in ranking.models) > 1:
            first, *others = ranking.models
            yield MostDisturbed(first, [other.name for other in others if other.name not in first.more_than])
        ranked_models = {run.source.model for each in conditions for run in each.runs}
        has_unseen_rival = any(
            run.is_void or run.source.is_beside_failure for run in heard if run.source.model in ranked_models
        )
        if conditions and len(conditions[0].more_than) == len(conditions) - 1 and not has_unseen_rival:
            yield WorstAudio(conditions[0], conditions[1] if conditions[1].rank else None)
    if hints:
        yield hints
    if deaf := [listener for listener in listeners.values() if listener.may_be_deaf]:
        yield MayBeDeaf(deaf)


def _audio_effect(
    overview: Overview, of_hints: bool, listeners: dict[str, Listener], evidence: dict[ScoredRun, Evidence]
) -> AudioEffect | None:
    found = []
    for row in overview.rows:
        entries = [
            entry
            for entry in row.entries.values()
            if (entry.runs[0].is_hint if of_hints else entry.runs[0].is_irrelevant)
        ]
        if any(entry.effect for entry in entries):
            found.append(_model_effect(row, entries, row.model in listeners, evidence))
    found.sort(key=lambda model: (model.conclusion.value, model.row.runs[0].source.may_be_deaf, -_size(model.quoted)))
    once_each = [group[0] for group in grouped(found, lambda model: model.row.model).values()]
    return AudioEffect(of_hints, once_each) if found else None


def _model_effect(
    row: ModelRow, entries: list[Entry], was_checked: bool, evidence: dict[ScoredRun, Evidence]
) -> ModelEffect:
    usable = [entry for entry in entries if entry.effect]
    quoted = max(usable, key=lambda entry: (entry.is_beyond_chance, _size(entry)))
    bounds = {entry: _bound(entry, entry.excess) for entry in usable if entry.excess}
    is_shown = quoted.is_beyond_chance or is_beyond_chance([run for entry in usable for run in entry.runs], evidence)
    if is_shown and not all(_is_slight(entry, evidence) for entry in usable):
        conclusion = Conclusion.CHANGES
    elif any(entry.missing > MOST_MISSING for entry in entries) or len(usable) < len(entries):
        conclusion = Conclusion.MISSING_ANSWERS
        quoted = max(entries, key=lambda entry: (not entry.effect, entry.missing))
    elif len(bounds) < len(usable):
        conclusion, quoted = Conclusion.NO_CONTROL, max((entry for entry in usable if entry not in bounds), key=_size)
    elif any(run.source.is_beside_failure for run in row.runs):
        conclusion = Conclusion.UNFINISHED
    elif not row.decoding.measure.isolates_audio:
        conclusion = Conclusion.SAMPLES
    elif max(bounds.values()) > SMALL_EFFECT:
        conclusion, quoted = Conclusion.IMPRECISE, max(bounds, key=bounds.__getitem__)
    elif max(map(_share_cut, usable)) > SMALL_EFFECT:
        conclusion, quoted = Conclusion.MISSING_ANSWERS, max(usable, key=_share_cut)
    else:
        conclusion, quoted = Conclusion.LITTLE_OR_NONE, max(bounds, key=bounds.__getitem__)
    return ModelEffect(
        row=row, conclusion=conclusion, entries=entries, quoted=quoted, was_checked_for_listening=was_checked
    )


def _is_slight(entry: Entry, evidence: dict[ScoredRun, Evidence]) -> bool:
    changes_answers = any(evidence[run].shows(run.decoding.measure_of_answers) for run in entry.runs)
    is_shift = entry.runs[0].measure is Measure.SHIFT
    return is_shift and not changes_answers and entry.excess is not None and entry.excess.high < _SLIGHT_SHIFT


def _bound(entry: Entry, excess: Estimate) -> float:
    """A few questions may move far, and a small sample may hold none of them. The flips' interval allows for that."""
    of_answers = entry.runs[0].decoding.measure_of_answers
    flips = entry.estimates.get(of_answers.evidence) if of_answers.isolates_audio else None
    return max(excess.high, flips.high) if flips else excess.high


def _share_cut(entry: Entry) -> float:
    return fmean(run.share_cut for run in entry.runs)


def _size(entry: Entry) -> float:
    estimate = entry.excess or entry.effect
    return estimate.value if estimate else 0
