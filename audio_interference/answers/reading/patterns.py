"""Patterns that are compiled when first used, since a result file needs few of them."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, method: str) -> Any:
        bound = getattr(re.compile(self._source, self._flags), method)
        setattr(self, method, bound)  # so that later calls go straight to the pattern
        return bound


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(source, flags))
