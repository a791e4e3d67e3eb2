"""Short names for `prompt=` fixes, from the words in which each differs from the others."""

import os
from collections import Counter
from dataclasses import replace

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.terminal.errors import shorten

_PREFIX = "prompt="
_WIDTH = 33  # of what follows the prefix


def with_short_prompt_names(runs: list[ScoredRun]) -> list[ScoredRun]:
    names = short_names({run.decoding.mitigation.name for run in runs})
    return [
        replace(run, decoding=replace(run.decoding, short_name=names.get(run.decoding.mitigation.name, "")))
        for run in runs
    ]


def short_names(names: set[str]) -> dict[str, str]:
    """Those that would still be alike keep their whole names."""
    sentences = {name: name.removeprefix(_PREFIX).split() for name in names if name.startswith(_PREFIX)}
    short = {}
    for name, words in sentences.items():
        others = [each for other, each in sentences.items() if other != name]
        shared = max((len(os.path.commonprefix([words, each])) for each in others), default=0)  # noqa: RUF071
        start = min(shared, len(words) - 1) if len(" ".join(words)) > _WIDTH else 0
        short[name] = _PREFIX + ("…" if start else "") + shorten(" ".join(words[start:]), _WIDTH)
    counts = Counter(short.values())
    return {name: each if counts[each] == 1 else name for name, each in short.items()}
