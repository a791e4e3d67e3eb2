"""Ids that a question keeps in any file and any order. Results and seeds hang on them, so they must never change."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from audio_interference.tasks.seeds import digest
from audio_interference.terminal.errors import UserError, shorten


def content_of(subject: str, question: str, options: Sequence[str]) -> str:
    return digest([subject, question.strip(), *options])


def ambiguous_contents(contents: Sequence[str], keys: Sequence[str]) -> set[str]:
    """Those that have several keys, so that something else must decide the answer."""
    counts = Counter(content for content, _ in set(zip(contents, keys, strict=True)))
    return {content for content, count in counts.items() if count > 1}


def with_clip(content: str, clip: Any) -> str:
    if isinstance(clip, dict):
        clip = clip.get("bytes") or clip.get("array") or clip.get("path")
    return digest([content, hashlib.sha256(clip).hexdigest() if isinstance(clip, bytes) else str(clip)])


def unique_ids(given: Iterable[str], contents: Iterable[str], places: Iterable[str]) -> list[str]:
    """A row's own id, or else its content's, numbered from the second copy on."""
    counts: Counter[str] = Counter()
    ids = []
    for own, content, place in zip(given, contents, places, strict=True):
        counts[name := own or content] += 1
        if own and counts[name] > 1:
            raise UserError(f"{place}: the id {shorten(name)} is used twice. Make ids unique, or drop the column")
        ids.append(name if counts[name] == 1 else f"{name}-{counts[name]}")
    return ids
