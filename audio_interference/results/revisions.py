"""The revision of a local checkpoint, and what two of them show.

Records of the first release have a digest of only the usual model files at a folder's top. Today's revision starts
with that digest, so that those runs continue, and adds one of the whole folder.
"""

import hashlib
import re
from typing import Any

_LOCAL = re.compile(r"local-(?P<top>[0-9a-f]{16})(?P<whole>-(?P<deep>deep-)?[0-9a-f]{16})?")
_OF_NO_FILES = hashlib.sha256().hexdigest()[:16]


def local_revision(top: str, whole: str, weights_at_top: bool) -> str:
    if whole == _OF_NO_FILES:
        return f"local-{top}"
    return f"local-{top}-{whole}" if weights_at_top else f"local-{top}-deep-{whole}"


def agree(one: Any, other: Any) -> bool:
    """Of any two recorded values: whether they are the same, as far as both go."""
    if one == other:
        return True
    mine, theirs = _LOCAL.fullmatch(str(one)), _LOCAL.fullmatch(str(other))
    return bool(mine and theirs and mine["top"] == theirs["top"] and not (mine["whole"] and theirs["whole"]))


def prove_sameness(one: Any, other: Any) -> bool:
    """Of two revisions that agree: whether that shows the weights to be the same."""
    mine, theirs = _LOCAL.fullmatch(str(one)), _LOCAL.fullmatch(str(other))
    if not (mine and theirs):
        return one is not None
    if mine["whole"] and theirs["whole"]:
        return True
    return mine["top"] != _OF_NO_FILES and not mine["deep"] and not theirs["deep"]
