"""How each model's runs were made."""

import json
from typing import Any

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import DECODING, PER_CELL

_PER_RUN = {*PER_CELL, *DECODING} - {"limit"}


def methods(runs: list[ScoredRun]) -> list[dict[str, Any]]:
    """Runs grouped by what they share, so that each model's settings are told once."""
    groups: dict[str, dict[str, Any]] = {}
    for run in runs:
        source, record = run.source, run.source.description.record
        shared = _shared_settings(record) if record else {}
        group = groups.setdefault(
            repr((source.model, shared)), {"model": source.shown_model, "shared": shared, "runs": []}
        )
        dataset = audio = seed = ""
        if record:
            task, seed = record.settings.task, str(record.settings.seed)
            dataset = f"{task.source}@{task.revision[:8]}" if task.revision else task.source
            audio = "" if source.description.text_only else str(run.condition)
        tokens = "" if run.tokens.total is None else f"{run.tokens.total:,}"
        group["runs"].append((run, [dataset, audio, run.decoding, seed, tokens]))
    return list(groups.values())


def _shared_settings(record: RunRecord) -> dict[str, str]:
    shared = {
        name: _text(value) for name, value in record.by_name.items() if name not in _PER_RUN and value is not None
    }
    if record.devices:
        shared["device"] = ", ".join(record.devices)
    for versions in (record.libraries, *record.earlier_libraries):
        name = "libraries" if versions is record.libraries else "libraries of earlier attempts"
        shared[name] = ", ".join(f"{library} {version}" for library, version in versions.items())
    return shared


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
