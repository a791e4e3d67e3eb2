"""Recovering the clips of flipped questions, for the page to play."""

import base64
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import soundfile

from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.conditions.condition import ClipIdentity, Condition
from audio_interference.conditions.kinds import Folder, Generated, Spoken
from audio_interference.reporting.ownership import ReportFolder
from audio_interference.reporting.paths import absolute, is_near
from audio_interference.tasks.seeds import digest
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.interrupts import uninterrupted

COPIES = "report_clips"
_MOST_CLIPS = 150
_PACKED_BYTES = 3_000_000
_PLAYED_BY_BROWSERS = (".wav", ".flac", ".mp3", ".ogg", ".opus")
_Origin = tuple[Condition, Task, int]  # with the seed


@dataclass
class Playback:
    """Each clip goes by its fingerprint."""

    clips: dict[str, str] = field(default_factory=dict)  # packed into the page, as base64 MP3
    links: dict[str, str] = field(default_factory=dict)  # relative to the page
    unshaped: list[str] = field(default_factory=list)  # linked, though the model heard another length or level
    absent: list[str] = field(default_factory=list)  # not found as the model heard them


def playable_clips(runs: list[ScoredRun], folder: ReportFolder, embed_clips: bool) -> Playback:
    """We pack the clips that we generate. The user's own get a link, to a copy beside the page if to nothing else."""
    playback, packed, room = Playback(), {}, _PACKED_BYTES
    chosen = _choose(runs)
    for condition, fingerprint, samples, file in _replay(chosen):
        if embed_clips or _is_generated(condition):
            packed[fingerprint] = _mp3(samples)
        elif file and (way := _way_to(file, folder.path)):
            playback.links[fingerprint] = quote(os.fsencode(way))
            playback.unshaped += [fingerprint] if isinstance(condition, Folder) and condition.amounts else []
        else:
            name = f"{COPIES}/{digest([fingerprint])[:16]}.mp3"
            playback.links[fingerprint] = folder.add(name, base64.b64decode(_mp3(samples)))
    playback.clips = {key: packed[key] for key in chosen if key in packed and (room := room - len(packed[key])) >= 0}
    playback.absent = [key for key in chosen if key not in packed and key not in playback.links]
    return playback


def _is_generated(condition: Condition) -> bool:
    return all(isinstance(part, Generated | Spoken) for part in condition.parts)


def _choose(runs: list[ScoredRun]) -> dict[str, tuple[_Origin, str, ClipIdentity]]:
    """With a question's id. Runs take turns, so that each gets its first clips."""
    chosen: dict[str, tuple[_Origin, str, ClipIdentity]] = {}
    # A generated condition has a clip to play even where nothing flips, or where the page is full.
    firsts = [(run, run.example_query.clip) for run in runs if _is_generated(run.condition)]
    for turn in [firsts, *zip_longest(*([(run, example) for example in run.flips.examples] for run in runs))]:
        for run, example in filter(None, turn):
            record, fingerprint = run.source.description.record, example.get("clip_fingerprint")
            if record and fingerprint and (turn is firsts or len(chosen) < _MOST_CLIPS) and fingerprint not in chosen:
                origin = run.condition, record.settings.task, record.settings.seed
                chosen[fingerprint] = origin, example["id"], ClipIdentity(example.get("clip", ""), fingerprint)
    return chosen


def _replay(
    chosen: dict[str, tuple[_Origin, str, ClipIdentity]],
) -> Iterator[tuple[Condition, str, Samples, Path | None]]:
    for (condition, task, seed), group in grouped(chosen.values(), lambda each: each[0]).items():
        try:
            for clip, samples, file in condition.replay([each[1:] for each in group], task, seed):
                yield condition, clip.fingerprint, samples, file
        except (UserError, OSError, KeyError):
            continue  # moved or deleted, as the page then says


def _way_to(file: Path, folder: Path) -> str | None:
    """Browsers do not follow links when they go up, so the way must hold under both names of the page's folder."""
    file, start = absolute(file), folder.resolve()
    way = os.path.relpath(file, start)
    holds = absolute(folder / way).resolve() == file.resolve()
    return way if holds and is_near(file, start) and file.suffix.lower() in _PLAYED_BY_BROWSERS else None


@uninterrupted()
def _mp3(samples: Samples) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples.clip(-1, 1), SAMPLING_RATE, format="MP3")
    return base64.b64encode(buffer.getvalue()).decode()
