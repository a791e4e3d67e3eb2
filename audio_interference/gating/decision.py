"""Whether a candidate may be released."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from audio_interference.gating.checks import Check, Checked, Verdict, run_checks
from audio_interference.gating.sides import Pair, Side, list_side, pair_sides, score_side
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

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.checks}
        if Verdict.WORSE in verdicts:
            return Verdict.WORSE
        return Verdict.PASS if verdicts == {Verdict.PASS} and not self.problems else Verdict.UNDECIDED

    @property
    def questions_needed(self) -> int | None:
        needed = filter(None, (check.questions_needed for check in self.checks))
        return max(needed, default=None) if self.verdict is Verdict.UNDECIDED else None


def decide(candidate: Path, reference: Path, margin: float) -> Decision:
    listed = list_side(candidate, "--candidate"), list_side(reference, "--reference")
    new, old = score_side(candidate, listed[0]), score_side(reference, listed[1])
    pairs, alone = pair_sides(new, old)
    checks = run_checks(pairs, margin)
    problems = [*new.gaps, *old.gaps, *alone]
    if all(check.measure.is_accuracy for check in checks):
        problems.append("No run with irrelevant audio is in both folders. Run the same sweep for both models.")
    cautions = list(dict.fromkeys(_cautions(new, old, pairs, checks)))
    return Decision(candidate, reference, margin, checks, list(dict.fromkeys(problems)), cautions)


def _cautions(new: Side, old: Side, pairs: list[Pair], checks: list[Check]) -> Iterator[str]:
    for pair in pairs:
        for side, run in zip((new, old), pair, strict=True):
            yield from (f"{side.folder / run.source.file}: {caution}." for caution in run.cautions)
        yield from (f"{edit}." for edit in edited_mitigations([run.source.description for run in pair]))
    if new.folder.samefile(old.folder):
        yield "The same folder is given twice."
    if not all(run.source.description.record for pair in pairs for run in pair):
        yield "Some files have no run record, so nothing shows that they share their clips or were decoded greedily."
    if any(check.measure is Checked.DISTURBANCE and check.run.decoding.mitigation.votes > 1 for check in checks):
        yield "The disturbance of a vote is that of its samples, each graded alone."
    if not any(check.measure is Checked.LISTENING_ACCURACY for check in checks):
        yield "Listening was not checked, so a deafened model would pass. Add --listening to both sweeps."
    elif not any(listened.gain.is_above_zero for pair in pairs if (listened := pair.reference.listened)):
        yield (
            "The listening tasks' clips do not clearly help the reference, so a deafened model could pass. "
            "Use more questions, or a task that the reference can hear."
        )
