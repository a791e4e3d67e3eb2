"""The table of all runs."""

from collections.abc import Iterator

from audio_interference.analysis.evidence import Evidence
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.escaping import MARK
from audio_interference.reporting.numbers import number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.web.cells import address_of
from audio_interference.reporting.wording import marked

_HEADER = ["Condition", "Accuracy", "Change", "Influence rate", "Noise floor", "Excess"]
_NOTE = (
    "Rates are percentages, and change and excess are points. Brackets are 95% intervals; * is Holm-adjusted p < 0.05."
)


def runs_table(analysis: Analysis) -> Table:
    sections = []
    for heading, runs in grouped((run for run in analysis.runs if not run.source.is_control), _heading).items():
        total = max(run.accuracy.questions for run in runs)
        rows, links = [], []
        for run in runs:
            for row in _rows(analysis.evidence[run], total):
                rows.append(row)
                links.append(address_of(run))
        sections.append(Section(rows, f"{heading}, {total:,} questions", _cautions(runs), links))
    return Table(_HEADER, sections, sentences=[_NOTE])


def _heading(run: ScoredRun) -> str:
    return f"{run.source.shown_model} on {run.source.task}" + (f" ({run.decoding})" if str(run.decoding) else "")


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
    run, floor = evidence.run, evidence.estimates.get("noise_floor")

    def entry(name: str, sign: str = "") -> str:
        return percent(evidence.estimates.get(name), sign=sign) + ("*" if evidence.is_detectable(name) else "")

    label = run.label if run.accuracy.questions == usual_total else f"{run.label} (n = {run.accuracy.questions:,})"
    yield [
        marked(label, bool(run.cautions)),
        entry("accuracy"),
        entry("listening_gain" if run.listened else "accuracy_change", "+"),
        entry("influence_rate"),
        number(floor.value if floor else None),
        entry("excess", "+"),
    ]
    if "disturbance" in evidence.estimates:
        yield [f"{run.label}: disturbance", "", "", entry("disturbance"), "", ""]
