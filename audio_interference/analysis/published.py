"""Published figures, beside those of our runs that repeat them. Both sides use the paper's scoring rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from audio_interference.analysis.grouping import by_model_and_task
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.kinds import DatasetSplit, Folder, Noise, Silence
from audio_interference.provenance.shipped import SHIPPED
from audio_interference.results.code import SCRIPT
from audio_interference.scoring.estimates import Estimate, rate
from audio_interference.tasks.benchmarks import benchmark_named

PAPER, FOLLOW_UP = "arXiv:2510.00626 (second-hand)", "arXiv:2610.11196"
_QWEN_3B, _QWEN_7B = "Qwen/Qwen2.5-Omni-3B", "Qwen/Qwen2.5-Omni-7B"
_PHI, _VOXTRAL = "microsoft/Phi-4-multimodal-instruct", "mistralai/Voxtral-Mini-3B-2507"
_SCALED = "scale_encoder:layer=25,factor=0.25"
_QUESTIONS = {"gsm8k": 1319, "mmlu": 14042, "arc": 1172}


class _Study(NamedTuple):
    source: str
    columns: list[tuple[str, str]]  # each a condition and a mitigation
    rows: dict[tuple[str, str], str]  # by model and task: "accuracy/influence rate" for each column


_STUDIES = [
    _Study(
        PAPER,
        [("text", "none"), ("silence", "none"), ("silence", "prompt"), ("silence", "self_consistency")],
        {
            (_QWEN_3B, "gsm8k"): "79.15 79.15/10.16 77.79/10.54 85.52/4.32",
            (_QWEN_3B, "arc"): "77.82 77.65/9.04 77.22/8.02 81.57/5.55",
            (_PHI, "gsm8k"): "81.20 80.21/12.96 81.88/14.40 88.25/6.37",
            (_PHI, "arc"): "78.84 76.28/15.70 78.16/11.01 83.70/10.75",
        },
    ),
    _Study(
        FOLLOW_UP,
        [("text", "none"), ("fsd", "none"), ("librispeech", "none")],
        {
            (_QWEN_7B, "arc"): "84.56 83.53/8.19 82.85/9.39",
            (_QWEN_7B, "mmlu"): "67.42 67.58/11.80 66.00/13.65",
            (_QWEN_3B, "arc"): "77.39 77.56/11.77 76.54/13.82",
            (_QWEN_3B, "mmlu"): "60.36 59.76/15.24 58.97/17.79",
            (_PHI, "arc"): "81.66 75.51/22.53 73.21/23.46",
            (_PHI, "mmlu"): "63.99 57.28/29.38 57.25/30.00",
            (_VOXTRAL, "arc"): "75.77 73.38/21.33 69.88/25.17",
            (_VOXTRAL, "mmlu"): "57.79 58.00/27.44 56.62/28.41",
        },
    ),
    _Study(
        FOLLOW_UP,
        [("fsd", _SCALED), ("librispeech", _SCALED)],
        {
            (_QWEN_7B, "arc"): "/6.14 /7.17",
            (_QWEN_7B, "mmlu"): "/9.16 /11.19",
            (_QWEN_3B, "arc"): "/7.76 /10.84",
            (_QWEN_3B, "mmlu"): "/13.41 /14.29",
        },
    ),
]
_PAIRS = list(combinations(("silence", "noise", "fsd"), 2))
_BETWEEN_CONDITIONS = {  # from the paper: the share that is right under one of each pair and wrong under the other
    (_QWEN_3B, "gsm8k"): "5.7 8.6 8.4",
    (_QWEN_3B, "mmlu"): "7.8 11.9 12.0",
    (_QWEN_3B, "arc"): "4.8 7.9 7.7",
    (_PHI, "gsm8k"): "8.3 11.2 9.5",
    (_PHI, "mmlu"): "15.9 17.4 16.4",
    (_PHI, "arc"): "11.3 12.0 11.4",
}


@dataclass(frozen=True)
class Replication:
    run: ScoredRun
    what: str
    figure: str
    ours: Estimate | None  # None where the paper's rules cannot score the run
    published: str  # a percentage, with its source's digits
    source: str
    doubts: list[str]

    @property
    def gap(self) -> float | None:
        return self.ours.value - float(self.published) / 100 if self.ours else None


def replications(runs: list[ScoredRun]) -> Iterator[Replication]:
    known = {run: key for run in runs if (key := _model_and_task(run)) and not run.source.is_control}
    for group in by_model_and_task(known).values():
        yield from _matches(known[group[0]], group)


def _model_and_task(run: ScoredRun) -> tuple[str, str] | None:
    """Of a run with the published studies' questions and decoding. A local folder counts by its name."""
    if not (record := run.source.description.record) or run.is_of_listening_task or run.decoding.direct:
        return None
    name = record.model.id.partition("@")[0].rstrip("/").rpartition("/")[2].lower()
    model = next((each for each in (_QWEN_3B, _QWEN_7B, _PHI, _VOXTRAL) if each.lower().endswith(f"/{name}")), None)
    benchmark, settings = benchmark_named(record.settings.task.name), record.settings
    if not (model and benchmark) or record.question_count != _QUESTIONS[benchmark.name]:
        return None
    usual = (8, 0.5) if settings.mitigation.votes > 1 else (1, 0.2 if model == _VOXTRAL else 0)
    is_alike = (settings.mitigation.votes, settings.sampling.temperature) == usual
    return (model, benchmark.name) if is_alike and settings.sampling.max_tokens == 1024 else None


def _published_condition(run: ScoredRun) -> str | None:
    condition = run.condition
    if run.source.description.text_only:
        return "text"
    if isinstance(condition, DatasetSplit):
        return condition.split
    if isinstance(condition, Folder):
        path = str(condition.path).lower()
        if not condition.amounts and (run.source.condition == "fsd" or "fsd50k" in path):
            return "fsd"
        return "librispeech" if "librispeech" in path and condition.amounts == {"duration": 5} else None
    return condition.family if condition in (Silence(), Noise()) else None


def _matches(key: tuple[str, str], runs: list[ScoredRun]) -> Iterator[Replication]:
    cells = {
        (_published_condition(run), str(run.decoding.mitigation).removesuffix(",keywords=true")): run for run in runs
    }
    for study in _STUDIES:
        for column, figures in zip(study.columns, study.rows.get(key, "").split(), strict=False):
            if run := cells.get(column):
                what = ", ".join(filter(None, [run.label, run.decoding.fix]))
                accuracy, _, influence_rate = figures.partition("/")
                if accuracy:
                    yield _match(run, what, "accuracy", run.paper_accuracy, accuracy, study.source)
                if influence_rate and run.comparison:
                    yield _match(run, what, "influence rate", run.flips.paper_rate, influence_rate, study.source)
    for pair, figure in zip(_PAIRS, _BETWEEN_CONDITIONS.get(key, "").split(), strict=False):
        one, other = (cells.get((condition, "none")) for condition in pair)
        marks = [run.outcomes and run.outcomes.paper_correct for run in (one, other) if run]
        if one and other and marks[0] and marks[1] and (flips := marks[0].differs_from(marks[1])):
            yield _match(one, " against ".join(pair), "flips", float(flips.means.mean()), figure, PAPER)


def _doubts(run: ScoredRun) -> list[str]:
    record = run.source.description.record
    assert record
    found = list(run.cautions)
    if record.settings.early_stop:
        found.append("its votes were stopped early, so the paper's rules cannot score them")
    if "phi-4" in record.model.id.lower() and record.model.settings.get("max_model_len", 0) > 4096:
        found.append("above --max_model_len 4096, Phi-4 is not the published model")
    if record.model.settings.get("system_prompt"):
        found.append("it has a system prompt of its own")
    if record.model.settings.keys() & {"audio_position", "template_args"}:
        found.append("--audio_position or --template_arg has changed its prompts")
    if (script := record.mitigation_code.get(SCRIPT)) and not SHIPPED.keys() >= set(script.meanings.values()):
        found.append("its fix is not the script that we ship")
    if run.errors:
        found.append(f"{run.errors:,} of its questions failed and are left out")
    return found


def _match(run: ScoredRun, what: str, figure: str, ours: float | None, published: str, source: str) -> Replication:
    count = run.accuracy.questions
    estimate = None if ours is None else replace(rate(round(ours * count), count), value=ours)
    return Replication(run, what, figure, estimate, published, source, _doubts(run))
