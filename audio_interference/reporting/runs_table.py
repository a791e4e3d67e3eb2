"""The table of all runs."""

from collections.abc import Iterator, Sequence

from audio_interference.analysis.evidence import Evidence
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.escaping import MARK
from audio_interference.reporting.numbers import number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.web.cells import address_of
from audio_interference.reporting.wording import NO_FIX, marked

_HEADER = ["Condition", "Accuracy", "Change", "Influence rate", "Noise floor", "Excess"]
_NOTE = (
    "Rates are percentages, and change and excess are points. Brackets are 95% intervals; * is Holm-adjusted p < 0.05."
)


_ON_SHIFTS = (
    "A row for the probability shift gives the share of the options' probability that the audio moves, in place of "
    "the influence rate. Its change is that of the right option's probability."
)


def runs_table(analysis: Analysis, chosen: Sequence[str] = ()) -> Table:
    """`chosen` has the labels of the conditions to show, in their order. Runs that are no such comparison stay."""
    sections, has_fixes = [], any(run.decoding.mitigated for run in analysis.runs)
    listed = (run for run in analysis.runs if not run.source.is_control)
    for heading, runs in grouped(listed, lambda run: _heading(run, has_fixes)).items():
        if chosen:
            in_order = [run for label in chosen for run in runs if run.comparison and run.label == label]
            runs = [run for run in runs if not run.comparison] + in_order
        if not runs:
            continue
        total = max(run.accuracy.questions for run in runs)
        rows, links = [], []
        for run in runs:
            for row in _rows(analysis.evidence[run], total):
                rows.append(row)
                links.append(address_of(run, to_figures=True))
        sections.append(Section(rows, f"{heading}, {total:,} questions", _cautions(runs), links))
    has_shifts = any("probability_shift" in run.estimates for run in analysis.runs)
    return Table(_HEADER, sections, sentences=[_NOTE, _ON_SHIFTS] if has_shifts else [_NOTE])


def _heading(run: ScoredRun, has_fixes: bool) -> str:
    how = ", ".join(filter(None, [NO_FIX if has_fixes and not run.decoding.mitigated else "", str(run.decoding)]))
    return f"{run.source.shown_model} on {run.source.task}" + (how and f" ({how})")


def _cautions(runs: list[ScoredRun]) -> list[str]:
    labels: dict[str, list[str]] = {}
    for run in runs:
        for caution in run.cautions:
            labels.setdefault(caution, []).append(run.label)
    return [
        f"{MARK} {'Every row' if len(names) == len(runs) > 1 else '; '.join(names)}: {caution}."
        for caution, names in labels.items()
    ]


def _rows(evidence: Evidence, usual_total: int) -> Iterator[list[str]]:
    run = evidence.run

    def floor(name: str) -> str:
        return number(evidence.estimates[name].value if name in evidence.estimates else None)

    def entry(name: str, sign: str = "") -> str:
        return percent(evidence.estimates.get(name), sign=sign) + ("*" if evidence.is_detectable(name) else "")

    label = run.label if run.accuracy.questions == usual_total else f"{run.label} (n = {run.accuracy.questions:,})"
    yield [
        marked(label, bool(run.cautions)),
        entry("accuracy"),
        entry("listening_gain" if run.listened else "accuracy_change", "+"),
        entry("influence_rate"),
        floor("noise_floor"),
        entry("excess", "+"),
    ]
    if "disturbance" in evidence.estimates:
        yield [f"{run.label}: disturbance", "", "", entry("disturbance"), "", ""]
    if "probability_shift" in evidence.estimates:
        yield [
            f"{run.label}: probability shift",
            "",
            entry("right_probability_change", "+"),
            entry("probability_shift"),
            floor("probability_shift_floor"),
            entry("probability_shift_excess", "+"),
        ]
