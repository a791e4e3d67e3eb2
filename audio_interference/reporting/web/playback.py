"""Recovering the clips of flipped questions, for the page to play."""

import base64
import io
from itertools import zip_longest

import soundfile

from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.conditions.condition import ClipIdentity, Condition
from audio_interference.reporting.scored import ScoredRun
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError

_MOST_CLIPS = 150
_Origin = tuple[Condition, Task, int]  # with the seed


def playable_clips(runs: list[ScoredRun], room: int) -> tuple[dict[str, str], list[str]]:
    """Base64 MP3 by fingerprint, within `room` bytes, and the fingerprints of clips that could not be found.

    Runs take turns, so that each gets its first clips.
    """
    chosen: list[str] = []
    heard: dict[_Origin, list[tuple[str, ClipIdentity]]] = {}
    for turn in zip_longest(*([(run, example) for example in run.examples] for run in runs)):
        for run, example in filter(None, turn):
            record, fingerprint = run.source.description.record, example.get("clip_fingerprint")
            if record and fingerprint and len(chosen) < _MOST_CLIPS and fingerprint not in chosen:
                chosen.append(fingerprint)
                origin = run.condition, record.settings.task, record.settings.seed
                clip = ClipIdentity(example.get("clip", ""), fingerprint)
                heard.setdefault(origin, []).append((example["id"], clip))
    encoded = {}
    for (condition, task, seed), wanted in heard.items():
        try:
            for clip, samples in condition.replay(wanted, task, seed):
                encoded[clip.fingerprint] = _mp3(samples)
        except (UserError, OSError, KeyError):
            continue  # moved or deleted, as the page then says
    kept = {key: encoded[key] for key in chosen if key in encoded and (room := room - len(encoded[key])) >= 0}
    return kept, [key for key in chosen if key not in encoded]


def _mp3(samples: Samples) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), SAMPLING_RATE, format="MP3")
    return base64.b64encode(buffer.getvalue()).decode()
