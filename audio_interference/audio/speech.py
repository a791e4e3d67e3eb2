"""Speech from Piper. Each utterance is made once, and kept in a cache by its text and voice."""

import functools
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from audio_interference.audio import codec
from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.storage import hub
from audio_interference.storage.files import replacing
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.installation import install_hint
from audio_interference.terminal.messages import progress
from audio_interference.terminal.processes import usable_cores

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
MOST_CHARACTERS = 4000  # about four minutes
_REPOSITORY = "rhasspy/piper-voices"
_PAUSE = np.zeros(SAMPLING_RATE // 5, np.float32)  # after each sentence


@dataclass(frozen=True)
class Utterance:
    """Processors round differently, so speech is known by its text and voice, and not by its samples."""

    voice: str
    text: str  # as `pronounced` has written it out

    def __str__(self) -> str:
        return f"{self.voice}: {self.text}"

    @property
    def path(self) -> Path:
        name = hashlib.sha256(self.text.encode(errors="surrogatepass")).hexdigest()[:32]
        return hub.speech_folder() / self.voice / f"{name}.wav"


def check_speakable(utterances: Iterable[Utterance]) -> None:
    if not find_spec("piper") and _missing(utterances):
        raise UserError(f"making speech needs Piper. {install_hint('speech')}")


def make_speech(utterances: Iterable[Utterance]) -> None:
    """Put those that it lacks into the cache, on all cores."""
    if not (missing := _missing(utterances)):
        return
    with exclusive(hub.speech_folder(), wait=True, patience=60):
        missing = _missing(missing)  # a sweep beside this one may have made them meanwhile
        voices = {name: _load_voice(name) for name in dict.fromkeys(each.voice for each in missing)}
        pool = ThreadPoolExecutor(usable_cores(), "speech", _give_way)
        try:
            with progress("Making speech", len(missing), "clips", delay=2) as bar:
                for _ in pool.map(lambda each: _speak(voices[each.voice], each), missing):
                    bar.update()
        finally:
            pool.shutdown(cancel_futures=True)


def _missing(utterances: Iterable[Utterance]) -> list[Utterance]:
    return [each for each in dict.fromkeys(utterances) if not each.path.is_file()]


def _give_way() -> None:
    """To a model that runs meanwhile. Only on Linux does a thread have a priority of its own."""
    if sys.platform == "linux":
        os.nice(5)


@functools.cache
def _load_voice(name: str) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports to its makers
    import onnxruntime
    from piper import PiperConfig, PiperVoice

    language, speaker, quality = name.split("-")
    file = f"{language.partition('_')[0]}/{language}/{speaker}/{quality}/{name}.onnx"
    weights, config = hub.download_file(_REPOSITORY, file), hub.download_file(_REPOSITORY, f"{file}.json")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a clip a core is faster than all cores on each clip
    session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
    return PiperVoice(session, PiperConfig.from_dict(json.loads(config.read_bytes())))


def _speak(voice: Any, utterance: Utterance) -> None:
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # otherwise it is random
    parts: list[Samples] = []
    for sentence in voice.synthesize(_escaped(utterance.text), steady):
        parts += [codec.resample(sentence.audio_float_array, sentence.sample_rate, SAMPLING_RATE), _PAUSE]
    utterance.path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(utterance.path) as file:
        file.write(codec.encode_wav(np.concatenate(parts or [_PAUSE]) / 2))  # resampling overshoots full scale


def _escaped(text: str) -> str:
    text = re.sub(r"_{2,}", " blank ", text)
    text = re.sub(r"\[{2,}", "[", text)  # Piper would take what follows for phonemes
    return "".join(character if character.isprintable() else " " for character in text)
