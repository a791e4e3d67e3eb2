"""Drop a clip unless Silero VAD finds speech in it. It needs the extra `speech`.

python sweep.py --models cascade --tasks sample_arc --mitigations none speech_gate --listening spoken:sample_arc
"""

import functools
import os
from dataclasses import replace
from typing import Any

from audio_interference.inference import Mitigation, Request

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports to its makers


@functools.cache
def detector() -> Any:
    from silero_vad import load_silero_vad

    return load_silero_vad(sequence=True)  # the form that takes a whole clip at once


def mitigation(threshold: float = 0.5) -> Mitigation:
    """`threshold` is how sure the detector must be. A higher one drops more clips."""
    if not 0 < threshold < 1:
        raise ValueError("the threshold must lie between 0 and 1")

    def gate(request: Request) -> Request:
        if request.audio is None:
            return request
        from silero_vad import get_speech_timestamps_sequence

        has_speech = get_speech_timestamps_sequence(request.audio, detector(), threshold=threshold)
        return request if has_speech else replace(request, audio=None)

    return Mitigation(apply=gate, processes=4)  # copies may work side by side, since it keeps nothing between clips
