"""From a question to its request: the clip, the mitigation, and a placebo's sentence."""

from dataclasses import dataclass, replace

import numpy as np

from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.limits import MIN_SECONDS, SAMPLING_RATE
from audio_interference.audio.shaping import check_fits_16_bits
from audio_interference.conditions.condition import ClipIdentity
from audio_interference.inference.direct import letters_of, query_of
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.planning import Run
from audio_interference.inference.script_process import ScriptError
from audio_interference.provenance.requests import DROPPED
from audio_interference.provenance.stimuli import digest_of_samples
from audio_interference.requests.request import Request
from audio_interference.results.settings import RunSettings
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed

_TRIALS = 3


@dataclass
class Asked:
    """What a row will say of its request. It holds no clip, since many wait for their answers at once."""

    question: Question
    query: str
    clip: ClipIdentity | None = None
    clip_samples: str | None = None  # their digest
    mitigated_clip: str | None = None  # what became of the clip
    is_patched: bool = False
    error: str | None = None
    earlier_answer: Row | None = None  # to the same request, which is then not asked

    def as_fields(self) -> Row:
        """Those that tell it from the other requests for its question."""
        return {
            "id": self.question.id,
            "query": self.query,
            "clip": self.clip and self.clip.name,
            "clip_fingerprint": self.clip and self.clip.fingerprint,
            "clip_samples": self.clip_samples,
            "mitigated_clip": self.mitigated_clip,
            "patched": self.is_patched,
        }


def build_request(settings: RunSettings, question: Question, audio: Samples | None) -> Request:
    """What all samples of a question share. The mitigation runs once for them all."""
    plain = Request(
        id=f"{question.id}#0",
        text=query_of(question, settings),
        audio=audio,
        sampling=settings.sampling,
        seed=derive_seed(settings.seed, "mitigation", question.id),
        letters=letters_of(question.choices) if settings.direct else "",
    )
    mitigated = settings.mitigation.apply(plain)
    text = settings.condition.sentence(question, settings.seed) + mitigated.text
    return replace(plain, text=text, audio=_padded(mitigated.audio), patch=mitigated.patch)


def prepare(run: Run, question: Question) -> tuple[Asked, Request | None]:
    """There is no request where the question has failed already."""
    clips = run.stimuli.clips
    asked = Asked(question, query_of(question, run.settings), clips.identify(question) if clips else None)
    try:
        samples = clips.load(question) if clips else None
        asked.clip_samples = None if samples is None else digest_of_samples(samples)
        request = build_request(run.settings, question, audio := _padded(samples))
        asked.query, asked.is_patched = request.text, request.patch is not None
        if process_of(run.settings.mitigation):
            asked.mitigated_clip = _what_became_of(audio, request.audio)
        if request.audio is not None and (seconds := len(request.audio) / SAMPLING_RATE) > run.max_clip_seconds:
            raise BadClipError(f"lasts {seconds:.2f} s, and this model hears {run.max_clip_seconds:g} s at most")
        if request.audio is not None and run.model.backend.rounds_to_16_bits(run.model.options):
            check_fits_16_bits(request.audio)
    except BadClipError as problem:
        is_original = asked.clip and asked.mitigated_clip in (None, "kept")
        name = asked.clip.name if asked.clip and is_original else f"from the fix {run.settings.mitigation.name}"
        asked.error = f"the clip {name} {problem}"
    except ScriptError as problem:
        asked.error = str(problem)
    else:
        return asked, request
    return asked, None


def try_mitigation(run: Run) -> None:
    """Refuse a script that fails on each of the first questions, so that no model is loaded for it."""
    if not process_of(run.settings.mitigation):
        return
    failure = None
    for question in run.stimuli.questions[:_TRIALS]:
        try:
            run.stimuli.prepare([question])
            clips = run.stimuli.clips
            build_request(run.settings, question, _padded(clips.load(question)) if clips else None)
        except ScriptError as error:
            failure = error
        except BadClipError:
            continue
        else:
            return
    if failure:
        raise failure


def _padded(audio: Samples | None) -> Samples | None:
    if audio is None or (missing := round(MIN_SECONDS * SAMPLING_RATE) - len(audio)) <= 0:
        return audio
    return np.pad(audio, (0, missing))


def _what_became_of(before: Samples | None, after: Samples | None) -> str | None:
    if before is None:
        return None if after is None else "added"
    if after is None:
        return DROPPED
    return "kept" if np.array_equal(before, after) else "changed"
