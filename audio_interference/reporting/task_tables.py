"""For a paper: one compact table of models by conditions for each task, in LaTeX and in Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.overview import Entry, ModelRow, Overview
from audio_interference.reporting.booktabs import booktabs, fits
from audio_interference.reporting.escaping import MARK
from audio_interference.reporting.numbers import number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import SHIFT_MEANING
from audio_interference.tasks.seeds import digest


def task_tables(overviews: dict[str, Overview], chosen: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Each file's name and its text. `chosen` has the labels of the conditions to show, in their order."""
    for name, whole in zip(file_stems(list(overviews), file_stem), overviews.values(), strict=True):
        if not (overview := _limited(whole, chosen) if chosen else whole).rows:
            continue
        rows = [_row(row, overview) for row in overview.rows]
        table = Table(["Model", "Text only", *overview.conditions], [Section(rows)], sentences=_caption(overview))
        yield f"table_{name}.tex", booktabs(_for_a_page(table), f"tab:interference-{name}")
        yield f"table_{name}.md", table.as_markdown("--:")


def _limited(overview: Overview, chosen: Sequence[str]) -> Overview:
    labels = [label for label in chosen if label in overview.conditions]
    rows = [
        replace(row, entries={key: each for key, each in row.entries.items() if key in labels}) for row in overview.rows
    ]
    return replace(overview, conditions=labels, rows=[row for row in rows if row.entries])


def _for_a_page(table: Table) -> Table:
    """A column for each condition if they fit, or else for each model. Failing both, the models follow each other."""
    across = replace(table, header=[label.replace(", ", ": ", 1) for label in table.header])
    models, *conditions = zip(table.header, *table.rows, strict=True)
    down = replace(
        table,
        header=["Condition", *(name.replace(" (", ": (", 1) for name in models[1:])],
        sections=[Section(list(map(list, conditions)))],
    )
    sections = [
        Section([[label, cell] for label, cell in zip(table.header[1:], cells, strict=True) if cell], model)
        for model, *cells in table.rows
    ]
    in_turn = replace(table, header=["Condition", "Accuracy / effect"], sections=sections)
    return next(filter(fits, [across, down]), in_turn)


def file_stems(names: list[str], stem_of: Callable[[str], str]) -> Iterator[str]:
    """They differ, also on a disk that ignores letter case."""
    taken = set()
    for name in names:
        stem = stem_of(name)
        while stem.lower() in taken:
            stem += f"-{digest([name])[:6]}"
        taken.add(stem.lower())
        yield stem


def file_stem(task: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", task)[:60]
    return name if name == task else f"{name}-{digest([task])[:6]}"


def _caption(overview: Overview) -> list[str]:
    runs = [run for row in overview.rows for run in row.runs]
    fewest, most = (pick(run.accuracy.questions for run in runs) for pick in (min, max))
    size = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    with_shifts = [row.name for row in overview.rows if row.decoding.measure is Measure.SHIFT]
    if len(with_shifts) == len(overview.rows):
        sentences = [
            f"Accuracy / probability shift (%) on {overview.tasks[0]} ({size} questions), with a 95% interval.",
            SHIFT_MEANING,
        ]
    else:
        sentences = [
            f"Accuracy / influence rate (%) on {overview.tasks[0]} ({size} questions), with the 95% interval of the "
            "influence rate, which is the share of answers that change between right and wrong when the audio is added."
        ]
        if with_shifts:
            sentences += ["Rows marked as shift give the probability shift instead.", SHIFT_MEANING]
        if any(row.decoding.direct and row.name not in with_shifts for row in overview.rows):
            sentences.append("In direct runs, the model was asked for the letter alone, without reasoning.")
    sentences.append("* Beyond what a second text-only run changes (Holm-adjusted p < 0.05).")
    if any(row.decoding.measure is Measure.DISTURBANCE for row in overview.rows):
        sentences.append(
            "Rows with repeats give the disturbance instead, which leaves out the changes due to sampling."
        )
    if not all(row.decoding.measure.isolates_audio for row in overview.rows):
        sentences.append("Where a model samples without repeats, the rate includes the changes due to sampling.")
    if any(run.is_hint for run in runs):
        sentences.append("A wrong hint is speech that suggests a wrong answer, and is not irrelevant audio.")
    if any(run.source.may_be_deaf for run in runs):
        sentences.append("A model that is not shown to listen may flip little only because it is deaf.")
    if cautions := list(dict.fromkeys(caution for run in runs for caution in run.cautions)):
        more = f"; and {len(cautions) - 2} more in summary.csv" if cautions[2:] else ""
        sentences.append(f"{MARK} Caution: {'; '.join(cautions[:2])}{more}.")
    return sentences


def _row(row: ModelRow, overview: Overview) -> list[str]:
    entries = [_entry(row.entries[label]) if label in row.entries else "" for label in overview.conditions]
    is_exception = row.decoding.has_shifts and not all(other.decoding.has_shifts for other in overview.rows)
    return [
        f"{row.name}: shift" if is_exception else row.name,
        number(row.text_accuracy.value if row.text_accuracy else None),
        *entries,
    ]


def _entry(entry: Entry) -> str:
    accuracy, marks = number(entry.accuracy.value if entry.accuracy else None), marks_of(entry)
    return f"{accuracy} / {percent(entry.effect, unit=marks)}" if entry.effect else accuracy + marks


def marks_of(entry: Entry) -> str:
    return ("*" if entry.is_beyond_chance else "") + (MARK if cautions_of(entry) else "")


def cautions_of(entry: Entry) -> list[str]:
    found = [caution for run in entry.runs for caution in run.cautions]
    return list(dict.fromkeys(found + [f"it lacks {task}" for task in entry.lacking]))
