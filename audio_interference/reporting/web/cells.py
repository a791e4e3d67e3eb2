"""What the page's script gets of each run: its figures with their meanings, its command, and its flips."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from audio_interference.analysis.evidence import Evidence
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.grouping import by_model_and_task
from audio_interference.analysis.overview import Entry, Overview
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.commands import Command
from audio_interference.reporting.escaping import encodable
from audio_interference.reporting.numbers import change, percent
from audio_interference.reporting.paths import ELSEWHERE
from audio_interference.reporting.web.glossary import of_condition, of_fix
from audio_interference.reporting.wording import NO_FIX, SHIFT_MEANING
from audio_interference.requests.mitigations import NONE, sentence_of
from audio_interference.scoring.estimates import Estimate

# By the name of the estimate, in the order shown.
TERMS = {
    "accuracy": (
        "Accuracy",
        "The share of questions that are answered rightly. A response without an answer is wrong.",
    ),
    "baseline_accuracy": ("Accuracy without the audio", "The same, for the questions alone."),
    "accuracy_change": ("Change", "The accuracy with the audio, minus the accuracy without it."),
    "probability_shift": ("Probability shift", SHIFT_MEANING),
    "probability_shift_floor": ("Floor of the shift", "The probability shift between two runs without any audio."),
    "probability_shift_excess": (
        "Shift over its floor",
        "How much further the probabilities are from the second text-only run's with the audio than without.",
    ),
    "right_probability_change": ("Right option's probability", "With the audio, minus the same without it."),
    "disturbance": (
        "Disturbance",
        "The audio's effect on a model that samples. Sampling alone gives zero, and for a model that does not sample "
        "it equals the influence rate.",
    ),
    "influence_rate": (
        "Influence rate",
        "The share of answers that flip: they are right without the audio and wrong with it, or the reverse. "
        "If the model samples, chance makes some of them differ. Where clips are reused, the interval is by clip.",
    ),
    "noise_floor": ("Noise floor", "The share of answers that differ in that way between two runs without any audio."),
    "excess": (
        "Excess",
        "How many more answers differ from the second text-only run with the audio than without. It need not equal "
        "the influence rate minus the floor.",
    ),
    "answer_change_rate": ("Answer changed", "Any change of the answer, also from one wrong answer to another."),
    "hint_followed": ("Hint followed", "How much more often the suggested answer is given than without the hint."),
    "beyond_filler": ("Beyond the filler", "The effect beyond that of one irrelevant written sentence."),
    "beyond_speech_text": ("Beyond speech as text", "The effect beyond that of irrelevant written sentences."),
    "duration_trend": ("Trend over duration", "How much the effect grows each time that this audio's length doubles."),
    "level_trend": ("Trend over level", "How much the effect grows for each 10 dB that this audio is louder."),
    "listening_gain": ("Listening gain", "The accuracy that the needed clips add."),
    "listening_retained": ("Listening retained", "This gain, as a share of the gain without the fix."),
    "mitigation_flips_avoided": ("Flips avoided", "The influence rate without the fix, minus the rate with it."),
    "mitigation_disturbance_avoided": ("Disturbance avoided", "The disturbance without the fix, minus that with it."),
    "mitigation_shift_avoided": ("Shift avoided", "The probability shift without the fix, minus that with it."),
    "mitigation_harm_avoided": (
        "Harm avoided",
        "The accuracy that the audio costs without the fix, minus what it costs with the fix.",
    ),
    "mitigation_accuracy_gain": ("Accuracy gained", "The accuracy with the fix, minus that without, both with audio."),
}
_SHARES = {
    "accuracy", "baseline_accuracy", "disturbance", "influence_rate", "noise_floor",
    "answer_change_rate", "listening_retained", "probability_shift", "probability_shift_floor",
}  # fmt: skip


def filters_of(run: ScoredRun) -> dict[str, str]:
    """The filters that lead to it."""
    place = {
        "model": run.source.shown_model,
        "task": run.source.task,
        "condition": run.label,
        "fix": run.decoding.fix or NO_FIX,
        "decoding": str(replace(run.decoding, mitigation=NONE, short_name="")) or "not recorded",
    }
    return {name: encodable(value) for name, value in place.items()}


def address_of(run: ScoredRun, *left_open: str, to_figures: bool = False) -> str:
    """Of the run's flips, or of the figures above them."""
    place = {name: value for name, value in filters_of(run).items() if name not in left_open}
    place |= {"figures": "open"} if to_figures else {}
    return f"#flips?{urlencode(place, errors='replace')}"


def address_of_entry(entry: Entry, to_figures: bool = False) -> str:
    return address_of(entry.runs[0], *(["task"] if entry.runs[1:] else []), to_figures=to_figures)


def means_of(overview: Overview) -> list[dict[str, Any]]:
    """The figures of the overview's entries that are of several tasks."""
    return [
        {
            **filters_of(entry.runs[0]),
            "tasks": len(entry.runs),
            "figures": [[name, _text(name, entry.estimates[name]), ""] for name in TERMS if name in entry.estimates],
        }
        for row in overview.rows
        for entry in row.entries.values()
        if entry.runs[1:]
    ]


def _text(name: str, estimate: Estimate) -> str:
    return percent(estimate, "%") if name in _SHARES else change(estimate, " points")


def cells_of(analysis: Analysis, commands: dict[str, Command]) -> list[dict[str, Any]]:
    return [
        _cell(analysis.evidence[run], commands.get(run.source.file), _added_lines(run, group))
        for group in by_model_and_task(analysis.runs).values()
        for run in group
    ]


def _added_lines(run: ScoredRun, others: list[ScoredRun]) -> list[str]:
    """Those of its prompt that a plain run lacks. Only the rows show what a mitigation's script wrote."""
    text_only = [other for other in others if other.source.description.text_only]
    alike = [other for other in text_only if other.example_query.id == run.example_query.id]
    plainest = min(alike, key=lambda other: bool(other.decoding.mitigation.name), default=run)
    usual = set(plainest.example_query.text.splitlines()) - {sentence_of(run.decoding.mitigation)}
    return [line for line in run.example_query.text.splitlines() if line not in usual]


def _cell(evidence: Evidence, command: Command | None, added_lines: list[str]) -> dict[str, Any]:
    run = evidence.run
    accuracy, notes = run.accuracy, list(command.notes) if command else []
    if command and ELSEWHERE in command.line:
        notes.append(f"{ELSEWHERE}… stands for a folder that was not on the machine that wrote this page.")
    counts = f"{accuracy.questions:,} questions"
    if accuracy.samples > 1:
        counts += f", each asked {accuracy.samples} times"
    counts += f". Without an answer: {accuracy.unanswered:,}."
    if accuracy.truncated is not None:
        counts += f" Cut at the token limit: {accuracy.truncated:,}."
    if run.errors:
        counts += f" Failed and left out: {run.errors:,}."
    return {
        **filters_of(run),
        "file": run.source.file,
        "counts": counts,
        "figures": _figures(evidence),
        "cautions": run.cautions,
        "command": command and command.line,
        "commandNotes": notes,
        "added": added_lines,
        "addedTo": run.example_query.id,
        "meanings": of_condition(run) | (of_fix(run) if run.decoding.mitigated else {}),
        "sample": run.example_query.clip,
        "compared": run.comparison is not None,
        "flips": run.flips.counts,
        "examples": run.flips.examples,
    }


def _figures(evidence: Evidence) -> list[list[str]]:
    run, estimates, figures = evidence.run, dict(evidence.estimates), []
    if run.decoding.is_sampled:  # a vote avoids the flips that sampling causes, even in a model that cannot hear
        estimates.pop("mitigation_flips_avoided", None)
    for name in TERMS:
        if estimate := estimates.get(name):
            text = _text(name, estimate)
            test = "beyond chance" if evidence.is_detectable(name) else "may be chance"
            figures.append([name, text, test if name in evidence.adjusted_p_values and not run.is_void else ""])
    return figures
