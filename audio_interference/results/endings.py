"""What a `finish_reason` says of a response."""

import re
from typing import Any

from audio_interference.storage.jsonl import Row

CUT = ("length", "model_length", "max_tokens")  # what servers call the token limit
# Servers have many words for a proper end too, so one that we do not know is no failure.
_BROKEN = re.compile(
    r"abort|error|fail|cancel|interrupt|incomplete|timed?.?out|disconnect|preempt|overload|insufficient|unavailable",
    re.IGNORECASE,
)


def is_broken(reason: Any) -> bool:
    """Neither the model nor its token limit ended the response, so its text is only a part."""
    return isinstance(reason, str) and bool(_BROKEN.search(reason))


def reasons_of(row: Row) -> list[Any]:
    reasons = row.get("finish_reason")
    return reasons if isinstance(reasons, list) else [reasons]


def has_failed(row: Row) -> bool:
    """Earlier releases saved a broken response without an `error`."""
    return bool(row.get("error")) or any(map(is_broken, reasons_of(row)))


def may_be_cut(row: Row) -> bool:
    return any(not isinstance(reason, str) or reason.lower() in CUT for reason in reasons_of(row))
