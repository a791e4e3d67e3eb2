"""For a paper: one compact table of models by conditions for each task, in LaTeX and in Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.reporting.escaping import MARK, latex, markdown
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.overview import Entry, ModelRow, Overview, overview_of
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.wording import percent
from audio_interference.tasks.seeds import digest

_COLUMNS = 5  # that fit beside the models on a page
_ROWS = 24  # that fit on a page, with each header counted as two
_TEXT_ONLY = "Text only"


class _Figures(NamedTuple):
    accuracy: str = ""
    effect: str = ""
    interval: str = ""
    marks: str = ""


def task_tables(runs: list[ScoredRun]) -> Iterator[tuple[str, str]]:
    """Each file's name and its text."""
    taken = set()
    for task, group in grouped((run for run in runs if run.comparison), lambda run: run.source.task).items():
        name = file_stem(task)
        if name.lower() in taken:
            name += f"-{digest([task])[:6]}"
        taken.add(name.lower())
        overview = overview_of(group)
        yield f"table_{name}.tex", _latex_table(overview, f"tab:interference-{name}")
        yield f"table_{name}.md", _markdown_table(overview)


def file_stem(task: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", task)[:60]
    return name if name == task else f"{name}-{digest([task])[:6]}"


def _caption(overview: Overview) -> str:
    runs = [run for row in overview.rows for run in row.runs]
    fewest, most = (pick(run.accuracy.questions for run in runs) for pick in (min, max))
    size = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    sentences = [
        f"Accuracy / influence rate (%) on {overview.tasks[0]} ({size} questions), with the 95% interval of the "
        "influence rate, which is the share of answers that change between right and wrong when the audio is added.",
        "* Beyond what a second text-only run changes (Holm-adjusted p < 0.05).",
    ]
    if any(row.decoding.repeats > 1 for row in overview.rows):
        sentences.append(
            "Rows with repeats give the disturbance instead, which leaves out the changes due to sampling."
        )
    if not all(row.decoding.measure for row in overview.rows):
        sentences.append("Where a model samples without repeats, the rate includes the changes due to sampling.")
    if cautions := list(dict.fromkeys(caution for run in runs for caution in run.cautions)):
        more = f"; and {len(cautions) - 2} more in summary.csv" if cautions[2:] else ""
        sentences.append(f"{MARK} Caution: {'; '.join(cautions[:2])}{more}.")
    return " ".join(sentences)


def _figures(row: ModelRow, column: str | None) -> _Figures:
    """None is the column of text alone."""
    if column is None:
        return _Figures(percent(row.shared("baseline_accuracy")).partition(" ")[0])
    entry: Entry | None = row.entries.get(column)
    if not entry:
        return _Figures()
    effect, _, interval = percent(entry.effect).partition(" ")
    return _Figures(percent(entry.estimate("accuracy")).partition(" ")[0], effect, interval, entry.marks)


def _markdown_table(overview: Overview) -> str:
    def entry(figures: _Figures) -> str:
        numbers = " / ".join(filter(None, [figures.accuracy, figures.effect]))
        return f"{numbers}{figures.marks} {figures.interval}".strip()

    columns = [None, *overview.conditions]
    rows = [["Model", _TEXT_ONLY, *overview.conditions]]
    rows += [[row.name, *(entry(_figures(row, column)) for column in columns)] for row in overview.rows]
    header, *lines = ("| " + " | ".join(map(markdown, row)) + " |" for row in rows)
    return "\n".join([header, "|---" + "|--:" * len(columns) + "|", *lines, "", markdown(_caption(overview)), ""])


def _latex_table(overview: Overview, label: str) -> str:
    """It needs no package. Further conditions go below the first, and further models into a continued table."""
    columns: list[str | None] = [None, *overview.conditions]
    blocks = [columns[start : start + _COLUMNS] for start in range(0, len(columns), _COLUMNS)]
    step = max(1, _ROWS // len(blocks) - 2)
    tables = []
    for start in range(0, len(overview.rows), step):
        caption = rf"\caption{{{latex(_caption(overview))}}}\label{{{label}}}"
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\scriptsize\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.15}",
            (rf"\caption{{Table~\ref{{{label}}}, continued.}}" if start else caption) + r"\smallskip",
            rf"\begin{{tabular}}{{@{{}}p{{11em}}{'c' * len(blocks[0])}@{{}}}}",
            *(line for block in blocks for line in _latex_block(overview.rows[start : start + step], block)),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
        tables.append("\n".join(lines) + "\n")
    return "\n".join(tables)


def _latex_block(rows: list[ModelRow], columns: list[str | None]) -> Iterator[str]:
    def entry(figures: _Figures) -> str:
        numbers = r"\,/\,".join(f"${each}$" for each in (figures.accuracy, figures.effect) if each)
        marks = figures.marks.replace(MARK, r"\dagger")
        if marks:
            numbers += rf"\rlap{{$^{{{marks}}}$}}"
        if figures.interval:
            numbers += rf"\\ {{\tiny ${figures.interval}$}}"
        return _centred(numbers)

    headings = [_centred(_breakable(column or _TEXT_ONLY)) for column in columns]
    yield r"\hline " + " & ".join(["Model", *headings]) + r" \\ \hline"
    for row in rows:
        entries = [entry(_figures(row, column)) for column in columns]
        yield " & ".join([rf"\raggedright {_breakable(row.name)}", *entries]) + r" \tabularnewline"


def _centred(text: str) -> str:
    return rf"\parbox[t]{{5.4em}}{{\centering {text}\strut}}"


def _breakable(name: str) -> str:
    """Names of models and folders are long words."""
    parts = re.findall(r".{1,11}?(?:(?<=\w)[-_/=:]|\s|$)|.{1,11}", name, re.DOTALL)
    return "".join(latex(part) + ("" if part[-1].isspace() else r"\allowbreak{}") for part in parts).removesuffix(
        r"\allowbreak{}"
    )
