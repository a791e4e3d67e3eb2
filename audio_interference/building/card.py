"""The dataset card: its list of splits, which loaders follow, and its account of how each was made."""

import math
import re
from dataclasses import dataclass
from typing import Any

from audio_interference import __version__
from audio_interference.building.columns import CLIP_COLUMN, features
from audio_interference.building.splits import ClipFacts
from audio_interference.tasks.benchmarks import Benchmark
from audio_interference.tasks.splits import find_splits, parse_card
from audio_interference.terminal.errors import UserError

_HEADING = "## How the splits were made"
_INTRODUCTION = """\
# {title} with irrelevant audio

Each question comes with a clip that has nothing to do with it, as 16 kHz mono WAV, for the experiment of
[When Silence Matters](https://arxiv.org/abs/2510.00626) (Li, Lin and Lee, 2025).

The questions follow [{title}](https://huggingface.co/datasets/{hub_name}) ({credit}). The clips keep the licence of
their source.
"""


@dataclass(frozen=True)
class Card:
    """A dataset as it stands, in a folder or on the Hub."""

    name: str
    text: str
    files: list[str]

    @property
    def splits(self) -> dict[str, list[str]]:
        configs = parse_card(self.name, self.text).data.get("configs")
        if not configs:
            return find_splits(self.name, [file for file in self.files if file.startswith("data/")], "", None)
        return find_splits(self.name, self.files, self.text, "default") if _default(configs) else {}

    def takes_clip_column(self, benchmark: Benchmark, split: str) -> bool:
        """A dataset's splits must share their columns, and the paper's builders wrote no `clip`."""
        declared = _default(parse_card(self.name, self.text).data.get("dataset_info")).get("features")
        if not declared or not self.splits.keys() - {split}:
            return True
        columns = {feature["name"] for feature in declared}
        if columns - {CLIP_COLUMN} != set(features(benchmark.answer_type, with_clip_column=False)):
            raise UserError(
                f"{self.name} has the columns {', '.join(sorted(columns))}, which are not {benchmark.title}'s. "
                "Use one dataset for each benchmark"
            )
        return CLIP_COLUMN in columns

    def with_split(self, benchmark: Benchmark, columns: Any, split: str, file: str, account: str) -> str:
        """The card's new text. What its owner wrote stays."""
        from datasets.info import DatasetInfo, DatasetInfosDict
        from huggingface_hub import DatasetCardData

        card = parse_card(self.name, self.text)
        splits = {name: files for name, files in (self.splits | {split: [file]}).items() if files}
        data_files = [{"split": name, "path": files} for name, files in splits.items()]
        described = DatasetCardData()
        DatasetInfosDict(default=DatasetInfo(features=columns)).to_dataset_card_data(described)
        # Without split sizes, which would go stale and make `load_dataset` refuse the data.
        for key, entry in ("configs", {"data_files": data_files}), ("dataset_info", described["dataset_info"]):
            others = [other for other in _entries(card.data.get(key)) if not _default(other)]
            card.data[key] = [{"config_name": "default", **entry}, *others]

        lines = (card.text.strip() or _INTRODUCTION.format(**vars(benchmark))).strip().split("\n")
        if _HEADING not in lines:
            lines += ["", _HEADING, ""]
        label = f"- `{split}`: "
        start = lines.index(_HEADING) + 2
        lines[start:] = [label + account, *(line for line in lines[start:] if not line.startswith(label))]
        card.text = "\n".join(["", *lines, ""])
        return str(card)


def describe_split(benchmark: Benchmark, rows: int, source: str, folder: str, facts: list[ClipFacts], seed: int) -> str:
    def span(values: list[float], digits: str) -> str:
        return " to ".join(dict.fromkeys(format(value, digits) for value in (min(values), max(values))))

    levels = [clip.dbfs for clip in facts if math.isfinite(clip.dbfs)]
    level = f"{span(levels, '.0f')} dBFS RMS" if levels else "silent"
    return (
        f"{rows:,} {benchmark.title} questions ({benchmark.credit}) from {_code(source)}, paired evenly by seed {seed} "
        f"with {len(facts):,} clips from the folder {_code(folder)} "
        f"({span([clip.seconds for clip in facts], '.3g')} s, {level}). Built by audio-interference {__version__}."
    )


def _code(name: str) -> str:
    return "`" + re.sub(r"[`<>\s]", " ", name) + "`"


def _entries(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]


def _default(value: Any) -> dict[str, Any]:
    return next((entry for entry in _entries(value) if entry.get("config_name", "default") == "default"), {})
