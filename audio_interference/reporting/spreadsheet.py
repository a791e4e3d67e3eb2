"""summary.csv: a row for each run, with all that the report knows of it."""

import csv
import io
import re
from typing import Any

from audio_interference.analysis.contrasts import Fixed
from audio_interference.analysis.evidence import Evidence
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.condition import CONTROL

# Each name with _ci is two columns. Programs read them, so columns are only ever added.
_RESULTS = """total correct accuracy accuracy_ci unanswered truncated errors baseline_accuracy
    influence_rate influence_rate_ci right_to_wrong wrong_to_right answer_change_rate answer_change_rate_ci
    accuracy_change accuracy_change_ci p_value p_value_holm detectable_change
    noise_floor noise_floor_ci excess excess_ci excess_p_value excess_p_value_holm
    beyond_filler beyond_filler_ci beyond_filler_p_value beyond_filler_p_value_holm
    mitigation_accuracy_gain mitigation_accuracy_gain_ci mitigation_flips_avoided mitigation_flips_avoided_ci
    mitigation_cost mitigation_against prompt_tokens completion_tokens tokens paper_accuracy paper_influence_rate
    path cautions hint_followed hint_followed_ci hinted_answers baseline_hinted_answers
    beyond_speech_text beyond_speech_text_ci beyond_speech_text_p_value beyond_speech_text_p_value_holm
    listening_gain listening_gain_ci listening_gain_p_value listening_gain_p_value_holm
    listening_retained listening_retained_ci mitigation_harm_avoided mitigation_harm_avoided_ci
    repeats disturbance disturbance_ci disturbance_p_value disturbance_p_value_holm
    mitigation_disturbance_avoided mitigation_disturbance_avoided_ci clips influence_rate_by_clip_ci
    duration_trend duration_trend_ci duration_trend_p_value duration_trend_p_value_holm
    level_trend level_trend_ci level_trend_p_value level_trend_p_value_holm early_stop elapsed_seconds
    shown_to_listen direct probability_shift probability_shift_ci probability_shift_floor probability_shift_floor_ci
    probability_shift_excess probability_shift_excess_ci
    probability_shift_excess_p_value probability_shift_excess_p_value_holm
    right_probability_change right_probability_change_ci
    right_probability_change_p_value right_probability_change_p_value_holm
    mitigation_shift_avoided mitigation_shift_avoided_ci kind"""


def summary_csv(analysis: Analysis) -> str:
    rows = [{name: _as_text(value) for name, value in _row(run, analysis).items()} for run in analysis.runs]
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def run_columns(run: ScoredRun) -> dict[str, Any]:
    """Those that say which run it is."""
    source, record = run.source, run.source.description.record
    return {
        "model": source.model,
        "task": source.task,
        "condition": source.condition,
        "duration": run.condition.amounts.get("duration"),
        "dbfs": run.condition.amounts.get("dbfs"),
        "mitigation": str(run.decoding.mitigation),
        "num_samples": run.decoding.mitigation.votes * run.decoding.repeats,
        "temperature": run.decoding.temperature,
        "top_p": record and record.settings.sampling.top_p,
        "max_tokens": record and record.settings.sampling.max_tokens,
        "seed": source.description.seed,
        "model_id": record and record.model.id,
        "kind": CONTROL if source.is_control else run.condition.family,
    }


def _row(run: ScoredRun, analysis: Analysis) -> dict[str, Any]:
    source, row = run.source, run_columns(run)
    results = _results(run, analysis.evidence[run], analysis.fixed.get(run)) | {"kind": row.pop("kind")}
    if source.model in analysis.listeners:
        results["shown_to_listen"] = not source.may_be_deaf
    for name in _RESULTS.split():
        if name.endswith("_ci"):
            row[f"{name}_low"], row[f"{name}_high"] = results.get(name, (None, None))
        else:
            row[name] = results.get(name)
    return row


def _results(run: ScoredRun, evidence: Evidence, fixed: Fixed | None) -> dict[str, Any]:
    results = (run.comparison or run.accuracy).as_json()
    for name, estimate in evidence.estimates.items():
        test = "p_value" if name == "accuracy_change" else f"{name}_p_value"
        results |= estimate.as_json(name)
        results |= {test: estimate.p_value, f"{test}_holm": evidence.adjusted_p_values.get(name)}
    if record := run.source.description.record:
        results["early_stop"] = record.settings.early_stop
        results["elapsed_seconds"] = record.timing.seconds if record.timing.questions else None
    return results | {
        "repeats": run.decoding.repeats,
        "direct": run.decoding.direct,
        "path": run.source.file,
        "cautions": "; ".join(run.cautions),
        "errors": run.errors,
        "detectable_change": evidence.detectable_change,
        "mitigation_cost": fixed and fixed.cost,
        "mitigation_against": fixed and fixed.plain.source.file,
        "prompt_tokens": run.tokens.prompt,
        "completion_tokens": run.tokens.completion,
        "tokens": run.tokens.total,
        "paper_accuracy": run.paper_accuracy,
        "paper_influence_rate": run.flips.paper_rate,
    }


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-+=@]|[\t\r]", value) else value
