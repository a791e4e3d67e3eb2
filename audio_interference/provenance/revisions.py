"""The revision of a local checkpoint, and what two of them show.

It ends in a digest of every byte. Older records have only what comes before that: a digest of blocks sampled from the
usual model files at a folder's top, and perhaps one of blocks from the whole folder.
"""

import hashlib
import re
from typing import Any

_LOCAL = re.compile(
    r"local-(?P<top>[0-9a-f]{16})(?P<whole>-(?P<deep>deep-)?[0-9a-f]{16})?(?P<complete>-all-[0-9a-f]{16})?"
)
_OF_NO_FILES = hashlib.sha256().hexdigest()[:16]


def local_revision(top: str, whole: str, weights_at_top: bool, complete: str) -> str:
    if whole == _OF_NO_FILES:
        return f"local-{top}"
    return f"local-{top}-{'' if weights_at_top else 'deep-'}{whole}-all-{complete}"


def is_local(revision: Any) -> bool:
    return bool(_LOCAL.fullmatch(str(revision)))


def agree(one: Any, other: Any) -> bool:
    """Of any two recorded values: whether they are the same, as far as both go."""
    if one == other:
        return True
    mine, theirs = _LOCAL.fullmatch(str(one)), _LOCAL.fullmatch(str(other))
    if not (mine and theirs):
        return False
    finest = next(part for part in ("complete", "whole", "top") if mine[part] and theirs[part])
    return mine[finest] == theirs[finest]


def prove_sameness(one: Any, other: Any) -> bool:
    """Of two revisions that agree: whether that shows the weights to be the same."""
    mine, theirs = _LOCAL.fullmatch(str(one)), _LOCAL.fullmatch(str(other))
    if not (mine and theirs):
        return one is not None and other is not None
    if mine["whole"] and theirs["whole"]:
        return True
    return mine["top"] != _OF_NO_FILES and not mine["deep"] and not theirs["deep"]


def covers_every_byte(revision: Any) -> bool:
    return "-all-" in str(revision)
