"""The ranking of models as rows and sentences, for the terminal and the page alike."""

from collections.abc import Iterator

from audio_interference.analysis.ranking import Ranking, Unranked
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import counted, listed, marked

RANKING_LEGEND = (
    "The effect is the percentage of answers that audio flips. For a model that samples, it is the disturbance, which "
    "leaves out what sampling changes. Tasks count equally, and brackets are 95% intervals. A less accurate model "
    "tends to flip more, so read the effect and the accuracy together."
)
UNRANKED = {
    Unranked.NO_ANSWERS: "one side of its comparisons has no answers",
    Unranked.SAMPLES: "it samples its answers, and only a sweep with --repeats 4 can tell its flips from chance",
    Unranked.OTHER_TESTS: "it had other questions or clips",
}


def deafness_doubts(ranking: Ranking) -> Iterator[str]:
    for model in ranking.may_be_deaf:
        gain = change(ranking.listening[model], " points")
        yield f"nothing shows that {model} listens, since needed clips change its accuracy by {gain}"


def ranking_table(ranking: Ranking) -> Table:
    sentences = [f"{model} is not ranked: {UNRANKED[reason]}." for model, reason in ranking.unranked.items()]
    header = ["Model", "Rank", "Effect", "Accuracy: text only", "Accuracy: with audio", "Noise floor"]
    if ranking.listening:
        header.append("Listening gain: from needed clips")
    header.append("Beyond chance: more disturbed than")
    if len(ranking.models) < 2:
        return Table(header, [], "The models cannot be ranked", sentences)
    rows = []
    for model in ranking.models:
        rows.append(
            [
                marked(model.name, any(run.cautions for run in model.runs)),
                str(model.rank),
                percent(model.effect),
                *map(number, (model.text_accuracy, model.audio_accuracy, model.noise_floor)),
                *([change(ranking.listening.get(model.name))] if ranking.listening else []),
                ", ".join(model.more_than) or "none",
            ]
        )
    if any(run.cautions for model in ranking.models for run in model.runs):
        sentences.append("† Some of its runs have cautions, which the table of all runs gives.")
    sentences += [f"Caution: {doubt}." for doubt in deafness_doubts(ranking)]
    runs = ranking.models[0].runs
    conditions, tasks = {run.label for run in runs}, list(dict.fromkeys(run.source.task for run in runs))
    heading = f"Models, most disturbed first, over {counted(len(conditions), 'shared condition')} on {listed(tasks)}"
    return Table(header, [Section(rows)], heading, sentences)
