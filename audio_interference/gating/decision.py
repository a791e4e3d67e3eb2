"""Whether a candidate may be released."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from audio_interference.analysis.aggregates import Aggregate
from audio_interference.conditions.condition import Role
from audio_interference.gating.checks import Check, Checked, Verdict, run_checks
from audio_interference.gating.power import questions_to_clear
from audio_interference.gating.sides import (
    Pair,
    Side,
    list_side,
    pair_sides,
    refusals_of,
    score_side,
    without_other_fixes,
)
from audio_interference.provenance.differences import between_models, go_by_one_name, have_one_checkpoint
from audio_interference.provenance.doubts import edited_mitigations

EXIT_CODES = {Verdict.PASS: 0, Verdict.WORSE: 3, Verdict.UNDECIDED: 4}


@dataclass(frozen=True)
class Decision:
    candidate: Path
    reference: Path
    margin: float
    checks: list[Check]
    problems: list[str]  # each keeps it from passing
    cautions: list[str]
    qualifiers: list[str]  # the cautions without which the verdict would mislead
    left_out: list[str]  # the reference's files with a fix that the candidate lacks
    is_stale: bool  # a side's last sweep failed, so the checks may be of another model than is meant

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        if Verdict.WORSE in verdicts and not self.is_stale:
            return Verdict.WORSE
        return Verdict.PASS if verdicts == {Verdict.PASS} and not self.problems else Verdict.UNDECIDED

    @property
    def questions_needed(self) -> int | None:
        """For each task, to settle all checks at once four times in five."""
        needed = [count for check in self.checks if (count := check.questions_needed)]
        if self.verdict is not Verdict.UNDECIDED or self.is_stale or not needed:
            return None
        return max(*needed, questions_to_clear([hurdle for check in self.checks if (hurdle := check.hurdle)]))


def decide(candidate: Path, reference: Path, margin: float, skip_listening: bool = False) -> Decision:
    listed = list_side(candidate, "--candidate")
    wanted, left_out = without_other_fixes(reference, list_side(reference, "--reference"), listed)
    new, old = score_side(candidate, listed), score_side(reference, wanted)
    pairs, alone = pair_sides(new, old, skip_listening)
    checks = run_checks(pairs, margin)
    refusals = [*refusals_of(candidate), *refusals_of(reference)]
    problems = [*refusals, *new.gaps, *old.gaps, *alone]
    if not any(pair.candidate.condition.role is Role.DISTRACTOR for pair in pairs):
        problems.append(
            "No run with irrelevant audio is in both folders, and a placebo has no audio. "
            "Sweep both models with a condition such as noise."
        )
    qualifiers = list(_sameness(new, old, pairs))
    listening = [check for check in checks if check.measure is Checked.LISTENING_ACCURACY]
    doubt = _doubt_of_listening(listening)
    if skip_listening:
        waived = [check for check in listening if check.verdict is Verdict.UNDECIDED]  # a loss that is shown counts
        checks = [check for check in checks if check not in waived]
        if doubt or waived:
            qualifiers.append("Listening was not checked, so the candidate may be deaf.")
    elif doubt:
        problems.append(f"{doubt}, or pass --skip_listening.")
    cautions = list(dict.fromkeys([*qualifiers, *_cautions(new, old, pairs, checks)]))
    problems = list(dict.fromkeys(problems))
    return Decision(candidate, reference, margin, checks, problems, cautions, qualifiers, left_out, bool(refusals))


def _doubt_of_listening(checks: list[Check]) -> str | None:
    """Why a deaf candidate could pass these checks of listening, and the remedy."""
    if not checks:
        return "Listening was not checked, so a deaf candidate would pass. Add --listening to both sweeps"
    telling = [check for check in checks if _gains(check, "reference", check.margin)]
    if not telling:
        return (
            "The listening tasks' clips do not clearly help the reference by more than the margin, so a deaf candidate "
            "could pass. Use more questions or a task that the reference can hear"
        )
    if all(check.verdict is Verdict.PASS and not _gains(check, "candidate", 0) for check in telling):
        return "The candidate does as well without the listening clips, so it may be deaf. Use a task that needs them"
    return None


def _gains(check: Check, side: str, more_than: float) -> bool:
    gain = Aggregate([[getattr(task.pair, side)] for task in check.tasks]).estimate("listening_gain")
    return bool(gain and gain.is_above_zero and gain.value > more_than)


def _sameness(new: Side, old: Side, pairs: list[Pair]) -> Iterator[str]:
    same = "The candidate and the reference are the same model"
    records = [[run.source.description.record for run in pair] for pair in pairs]
    models = [(mine.model, theirs.model) for mine, theirs in records if mine and theirs]
    if new.folder.samefile(old.folder):
        yield f"{same}: the same folder is given twice."
    elif any(have_one_checkpoint(*both) for both in models):
        if unlike := dict.fromkeys(name for both in models for name in between_models(*both)):
            yield f"{same}, apart from their {' and '.join(unlike)}: they have the same weights."
        else:
            yield f"{same}: they have the same weights."
    elif any(go_by_one_name(*both) for both in models) and all(map(_score_alike, pairs)):
        yield f"{same}, as far as can be seen: they go by one name, and score alike on every question."


def _score_alike(pair: Pair) -> bool:
    mine, theirs = (run.outcomes for run in pair)
    return bool(mine and theirs and np.array_equal(mine.correct.values, theirs.correct.values))


def _cautions(new: Side, old: Side, pairs: list[Pair], checks: list[Check]) -> Iterator[str]:
    for pair in pairs:
        for side, run in zip((new, old), pair, strict=True):
            yield from (f"{side.folder / run.source.file}: {caution}." for caution in run.cautions)
        yield from (f"{edit}." for edit in edited_mitigations([run.source.description for run in pair]))
    if any(check.measure is Checked.DISTURBANCE and check.run.decoding.mitigation.votes > 1 for check in checks):
        yield "The disturbance of a vote is that of its samples, each graded alone."
