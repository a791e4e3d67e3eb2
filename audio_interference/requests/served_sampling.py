"""How an endpoint really samples, which is not always how it is asked to. A record holds the former."""

import re
from dataclasses import replace
from typing import Any

from audio_interference.requests.request import Sampling

USUAL_DEFAULT = 1.0  # of temperature and top_p, where a request leaves them to the server
_GEMINI = re.compile(r"gemini-(?:(?P<major>\d+)(?:\.(?P<minor>\d+))?\b|(?P<alias>.*-latest$))?")
_FIRST_FIXED_GEMINI = (3, 6)
_FIXED_THOUGH_EARLIER = "gemini-3.5-flash-lite"  # it came out with 3.6


def _gemini_name(model_id: str) -> re.Match[str] | None:
    """Also after a prefix, such as models/ or google/."""
    return _GEMINI.match(model_id.rpartition("/")[2].lower())


def is_gemini(model_id: str) -> bool:
    return bool(_gemini_name(model_id))


def has_fixed_sampling(model_id: str) -> bool:
    """The model samples in its own way, whatever temperature it is sent."""
    if not (name := _gemini_name(model_id)):
        return False
    if name["alias"] or name.string.startswith(_FIXED_THOUGH_EARLIER):
        return True
    return (int(name["major"] or 0), int(name["minor"] or 0)) >= _FIRST_FIXED_GEMINI


def as_served(wanted: Sampling, model_id: str, request_args: dict[str, Any]) -> Sampling:
    if has_fixed_sampling(model_id):
        return replace(wanted, temperature=1.0, top_p=0.95)  # Google's defaults

    def served(name: str, ours: float) -> float:
        value = request_args.get(name, ours)
        return float(value) if isinstance(value, int | float) else USUAL_DEFAULT

    return replace(wanted, temperature=served("temperature", wanted.temperature), top_p=served("top_p", wanted.top_p))
