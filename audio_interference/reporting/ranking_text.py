"""The ranking of models as rows and sentences, for the terminal and the page alike."""

from audio_interference.reporting.ranking import Ranking
from audio_interference.reporting.wording import Table, change, counted, listed, marked, percent

RANKING_LEGEND = (
    "The effect is the percentage of answers that audio flips. For a model that samples, it is the disturbance, which "
    "leaves out what sampling changes. Tasks count equally, and brackets are 95% intervals. A less accurate model "
    "tends to flip more, so read the effect and the accuracy together."
)


def ranking_table(ranking: Ranking) -> Table:
    sentences = [f"{model} is not ranked: {reason}." for model, reason in ranking.unranked.items()]
    header = ["Model", "Rank", "Effect", "Accuracy: text only", "Accuracy: with audio", "Noise floor"]
    if ranking.listening:
        header.append("Listening gain: from needed clips")
    header.append("Beyond chance: more disturbed than")
    if len(ranking.models) < 2:
        return Table("The models cannot be ranked", header, [], sentences)
    rows = []
    effects = [model.effect.value for model in ranking.models]
    for model in ranking.models:
        means = (model.mean_of(name) for name in ("baseline_accuracy", "accuracy", "noise_floor"))
        rows.append(
            [
                marked(model.name, any(run.cautions for run in model.runs)),
                str(1 + effects.index(model.effect.value)),
                percent(model.effect),
                *("" if mean is None else f"{100 * mean:.1f}" for mean in means),
                *([change(ranking.listening.get(model.name))] if ranking.listening else []),
                ", ".join(model.more_than) or "none",
            ]
        )
    if any(run.cautions for model in ranking.models for run in model.runs):
        sentences.append("† Some of its runs have cautions, which the table of all runs gives.")
    sentences += [f"Caution: {doubt}." for doubt in ranking.doubts]
    runs = ranking.models[0].runs
    conditions, tasks = {run.label for run in runs}, list(dict.fromkeys(run.source.task for run in runs))
    heading = f"Models, most disturbed first, over {counted(len(conditions), 'shared condition')} on {listed(tasks)}"
    return Table(heading, header, rows, sentences)
