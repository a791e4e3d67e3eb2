"""The reference that hears nothing. It avoids every flip, and so shows why flips alone cannot judge a fix.

python sweep.py --models cascade --tasks sample_arc --mitigations none drop_audio --listening spoken:sample_arc
"""

from dataclasses import replace

from audio_interference.inference import Mitigation, Request


def drop_audio(request: Request) -> Request:
    return replace(request, audio=None)


MITIGATION = Mitigation(apply=drop_audio)
