"""The ranking of models as rows and sentences, for the terminal and the page alike."""

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.listening import Listener
from audio_interference.analysis.ranking import Ranked, Ranking, Unranked
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.table import Table
from audio_interference.reporting.wording import SHIFT_MEANING, counted, listed, marked

RANKING_LEGEND = (
    "Unless its column says otherwise, the effect is the percentage of answers that irrelevant audio flips. For a "
    "model that samples, it is the disturbance, which leaves out what sampling changes. Only an effect beyond chance "
    "gets a rank, which goes by its excess over the noise floor. Tasks count equally, and brackets are 95% intervals. "
    "A less accurate model tends to flip more, so read the effect and the accuracy together."
)
UNRANKED = {
    Unranked.NO_ANSWERS: "one side of its comparisons has no answers",
    Unranked.SAMPLES: "it samples its answers, and only a sweep with --repeats 4 can tell its flips from chance",
    Unranked.OTHER_TESTS: "it had other questions or clips",
}


def ranking_table(ranking: Ranking, listeners: dict[str, Listener]) -> Table:
    sentences = [f"{model} is not ranked: {UNRANKED[reason]}." for model, reason in ranking.unranked.items()]
    if len(ranking.models) < 2:
        return Table([], [], "The models cannot be ranked", sentences)
    columns, runs = _columns("Model", ranking.models), ranking.models[0].runs
    if listeners:
        checked = (listeners.get(model.runs[0].source.model) for model in ranking.models)
        columns["Listening gain: from needed clips"] = [change(each.gain if each else None) for each in checked]
    conditions, tasks = {run.label for run in runs}, list(dict.fromkeys(run.source.task for run in runs))
    title = "Models, most disturbed first" if ranking.models[0].rank else "Models, none disturbed beyond chance"
    title += f", over {counted(len(conditions), 'shared condition')} on {listed(tasks)}"
    return _table(columns, ranking.models, title, sentences)


def conditions_table(conditions: list[Ranked]) -> Table:
    runs = conditions[0].runs
    models = list(dict.fromkeys(run.source.shown_model for run in runs))
    tasks = list(dict.fromkeys(run.source.task for run in runs))
    title = f"Irrelevant audio, worst first, for {listed(models, 6)} on {listed(tasks)}"
    return _table(_columns("Audio", conditions), conditions, title, [])


def _columns(noun: str, ranked: list[Ranked]) -> dict[str, list[str]]:
    columns = {
        noun: [marked(each.name, any(run.cautions for run in each.runs)) for each in ranked],
        "Rank": [str(each.rank or ("no clear effect" if each.excess else "no control")) for each in ranked],
        "Effect: probability shift" if ranked[0].measure is Measure.SHIFT else "Effect": [
            percent(each.effect) for each in ranked
        ],
        "Accuracy: text only": [number(each.text_accuracy) for each in ranked],
        "Accuracy: with audio": [number(each.audio_accuracy) for each in ranked],
        "Noise floor: of the shift" if ranked[0].measure is Measure.SHIFT else "Noise floor": [
            number(each.noise_floor) for each in ranked
        ],
    }
    if any(each.noise_floor for each in ranked):
        columns["Excess"] = [change(each.excess) for each in ranked]
    if ranked[0].measure is Measure.SHIFT:
        columns["Flips"] = [percent(each.flips) for each in ranked]
        columns["Right option: change in probability"] = [change(each.right_probability_change) for each in ranked]
    return columns


def _table(columns: dict[str, list[str]], ranked: list[Ranked], title: str, sentences: list[str]) -> Table:
    columns["Beyond chance: worse than"] = ["; ".join(each.more_than) or "none" for each in ranked]
    if ranked[0].measure is Measure.SHIFT:
        sentences = [*sentences, f"These are direct runs, so the effect is their shift. {SHIFT_MEANING}"]
    elif ranked[0].runs[0].decoding.direct:
        sentences = [*sentences, "These are direct runs. Some have no probability shift, so all go by their answers."]
    if any(run.cautions for each in ranked for run in each.runs):
        sentences = [*sentences, "† Some of its runs have cautions, which the table of all runs gives."]
    return Table.of_columns(columns, title, sentences)
