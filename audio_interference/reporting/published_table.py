"""The table of our figures beside the published ones."""

from audio_interference.analysis.published import FOLLOW_UP, PAPER, Replication
from audio_interference.reporting.escaping import MARK
from audio_interference.reporting.numbers import number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import marked

PUBLISHED_LEGEND = (
    "Figures are percentages under the paper's scoring rules, and ours have their 95% intervals. Two published studies "
    "of the same models differ by 0.4 to 2.8 points in text-only accuracy, so a replication can be expected to come "
    "about that close."
)
_SOURCES = {
    PAPER: "The figures of Li, Lin and Lee (arXiv:2510.00626) are second-hand: they come from a third party's summary "
    "of the paper, and not from its text.",
    FOLLOW_UP: "The figures of arXiv:2610.11196, a follow-up built on the paper's scripts, come from its text.",
}


def published_table(replications: list[Replication]) -> Table:
    rows, doubts = [], []
    for each in replications:
        run = each.run.source
        name = marked(f"{run.shown_model} on {run.task}: {each.what}", bool(each.doubts))
        ours, gap = percent(each.ours, digits=2) or "not scored", number(each.gap, digits=2, sign="+")
        rows.append([name, each.figure, ours, each.published, gap, each.source])
        doubts += [f"{MARK} {run.file}: {doubt}." for doubt in each.doubts]
    sentences = list(dict.fromkeys([_SOURCES[each.source] for each in replications] + doubts))
    header = ["Run", "Figure", "Ours", "Published", "Difference", "Source"]
    return Table(header, [Section(rows)], "Our figures beside the published ones", sentences)
