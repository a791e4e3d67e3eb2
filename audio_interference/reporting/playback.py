"""Recovering the clips of flipped questions, for the page to play."""

import base64
import io
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import soundfile

from audio_interference import hub
from audio_interference.audio.clips import DatasetClips, GeneratedClips, fingerprint_of
from audio_interference.audio.decoding import SAMPLING_RATE, Samples, decode
from audio_interference.errors import UserError
from audio_interference.questions.loading import load_questions
from audio_interference.questions.sources import open_source
from audio_interference.reporting.cells import Cell
from audio_interference.reporting.discovery import ResultFile

_MOST_CLIPS = 150
Wanted = dict[str, dict[str, Any]]  # an example for each clip's fingerprint


def playable_clips(cells: list[Cell], room: int) -> dict[str, str]:
    """Base64 MP3 by fingerprint, within `room` bytes. Cells take turns, so that each gets its first clips."""
    chosen: dict[str, tuple[ResultFile, dict[str, Any]]] = {}
    for turn in zip_longest(*([(cell.source, example) for example in cell.examples] for cell in cells)):
        for source, example in filter(None, turn):
            if source.record and isinstance(example["clip_fingerprint"], str) and len(chosen) < _MOST_CLIPS:
                chosen.setdefault(example["clip_fingerprint"], (source, example))
    origins: dict[tuple[Any, ...], tuple[ResultFile, Wanted]] = {}
    for fingerprint, (source, example) in chosen.items():
        origin = tuple(source.settings.get(name) for name in ("task_id", "task_split", "seed"))
        origins.setdefault(origin, (source, {}))[1][fingerprint] = example
    encoded = {}
    for source, wanted in origins.values():
        try:
            for fingerprint, samples in _recover(source, wanted):
                encoded[fingerprint] = _mp3(samples)
        except (UserError, OSError, KeyError):
            continue  # moved or deleted: the page says that the clip is not included
    return {key: encoded[key] for key in chosen if key in encoded and (room := room - len(encoded[key])) >= 0}


def _recover(source: ResultFile, wanted: Wanted) -> Iterator[tuple[str, Samples]]:
    """Only clips that are still what the model heard."""
    condition = source.generated
    if condition and condition.path:
        for fingerprint, example in wanted.items():
            path = condition.path / str(example["clip"])
            if path.is_file() and fingerprint_of(path.read_bytes()) == fingerprint:
                yield fingerprint, decode(path)
    elif condition:
        clips = GeneratedClips(condition, source.settings["seed"])
        yield from ((fingerprint, clips.make(example["id"])) for fingerprint, example in wanted.items())
    else:
        task_id, revision = source.settings["task_id"], source.record and source.record.dataset_revision
        if not revision and not Path(task_id).exists():
            return
        with hub.cache_only():
            loaded = load_questions(
                open_source(f"{task_id}@{revision}" if revision else task_id), source.settings["task_split"]
            )
        dataset, ids = DatasetClips(loaded.files), {example["id"] for example in wanted.values()}
        for question in loaded.questions:
            if question.id in ids and (fingerprint := dataset.identify(question).fingerprint) in wanted:
                yield fingerprint, dataset.load(question)


def _mp3(samples: Samples) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), SAMPLING_RATE, format="MP3")
    return base64.b64encode(buffer.getvalue()).decode()
