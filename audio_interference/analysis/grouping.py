"""Sorting runs into groups, and choosing those that stand for a group."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from audio_interference.analysis.decoding import Decoding
from audio_interference.analysis.scored_run import ScoredRun

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups and their items keep the order in which they came."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def in_reading_order(runs: list[ScoredRun]) -> list[ScoredRun]:
    """Of one model and task: by decoding, then text only, then each kind of audio from short and quiet upwards."""
    decodings, families = [run.decoding for run in runs], [run.condition.family for run in runs]

    def place(run: ScoredRun) -> tuple[Any, ...]:
        role = (not run.source.description.text_only, run.source.is_control)
        amounts = list(run.condition.amounts.values())
        return decodings.index(run.decoding), role, families.index(run.condition.family), amounts

    return sorted(runs, key=place)


def by_model_and_task(runs: Iterable[ScoredRun]) -> dict[tuple[str, str], list[ScoredRun]]:
    return grouped(runs, lambda run: (run.source.model, run.source.task))


def main_runs(group: list[ScoredRun]) -> list[ScoredRun]:
    """Of one model and task, the runs of its plainest decoding with the most conditions."""

    def rank(decoding: Decoding) -> tuple[Any, ...]:
        compared = sum(run.comparison is not None and run.decoding == decoding for run in group)
        return not compared, decoding.mitigated, -compared, not decoding.measure.isolates_audio, -decoding.repeats

    chosen = min(dict.fromkeys(run.decoding for run in group), key=rank)
    return [run for run in group if run.decoding == chosen]


def plain_runs(runs: list[ScoredRun]) -> list[ScoredRun]:
    """Of each model and task, the compared runs of one decoding without a mitigation."""
    groups = by_model_and_task(run for run in runs if run.comparison and not run.decoding.mitigated)
    return [run for group in groups.values() for run in main_runs(group)]
