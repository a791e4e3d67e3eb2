"""The dataset card: its list of splits, which loaders follow, and its account of how each was made."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from audio_interference import __version__
from audio_interference.building.columns import features
from audio_interference.building.splits import Pairing
from audio_interference.tasks.benchmarks import BENCHMARKS, Benchmark
from audio_interference.tasks.names import Naming
from audio_interference.tasks.splits import CARD, find_splits, parse_card
from audio_interference.tasks.tables import read_text
from audio_interference.terminal.errors import UserError

_HEADING = "## How the splits were made"
_INTRODUCTION = """\
# {title} with irrelevant audio

Each question comes with a clip that has nothing to do with it, as 16 kHz mono WAV, for the experiment of
[When Silence Matters](https://arxiv.org/abs/2510.00626) (Li, Lin and Lee, 2025).

The questions follow [{title}](https://huggingface.co/datasets/{hub_name}) ({credit}). The clips keep the licence of
their source.
"""
# What `describe_split` writes, and has written in every release.
_ACCOUNT = (
    r"[\d,]+ \S+ questions \([^()]*\) from `[^`]*`, paired evenly by seed \d+ with [\d,]+ clips from the folder "
    r"`[^`]*` \([^()]*\)\. Built by audio-interference \S+\."
)


def split_file(split: str) -> str:
    """One file a split lets a rebuild replace it in one step."""
    return f"data/{split}-00000-of-00001.parquet"


@dataclass(frozen=True)
class Card:
    """A dataset as it stands, in a folder or on the Hub."""

    name: str
    files: list[str]
    fetch: Callable[[str], Path]
    links: tuple[str, ...] = ()  # those of the files that are symbolic links

    @property
    def text(self) -> str:
        try:
            return self.fetch(CARD).read_bytes().decode("utf-8-sig") if CARD in self.files else ""
        except UnicodeError:
            raise UserError(f"{self.name}: {CARD} is not in UTF-8. Save it in that encoding") from None

    @property
    def splits(self) -> dict[str, list[str]]:
        configs = parse_card(self.name, self.text).data.get("configs")
        if not configs:
            return find_splits(self.name, [file for file in self.files if file.startswith("data/")], "", None)
        declared = find_splits(self.name, self.files, self.text, "default") if _default(configs) else {}
        return {split: [file for file in files if file in self.files] for split, files in declared.items()}

    def shared_columns(self, benchmark: Benchmark, split: str, needed: set[str]) -> set[str] | None:
        """Those of the other splits, which a new one must have too. None if there are no others."""
        declared = _default(parse_card(self.name, self.text).data.get("dataset_info")).get("features")
        if not declared or not self.splits.keys() - {split}:
            return None
        columns = {feature["name"] for feature in declared}
        if columns != set(features(benchmark.answer_type, columns)):
            raise UserError(
                f"{self.name} has the columns {', '.join(sorted(columns))}, which are not {benchmark.title}'s. "
                "Use one dataset for each benchmark"
            )
        if lost := min(needed - columns, default=None):
            raise UserError(
                f"{self.name} has no column {lost}, so the source's {lost}s would be lost. Build a new dataset, "
                f'or give --source a task file with {lost} = "" under [columns]'
            )
        return columns

    def with_split(self, benchmark: Benchmark, columns: Any, split: str, pairing: Pairing, account: str) -> str:
        """The card's new text. What its owner wrote stays."""
        from datasets.info import DatasetInfo, DatasetInfosDict
        from huggingface_hub import DatasetCardData
        from huggingface_hub.utils import yaml_dump  # type: ignore[attr-defined]

        card = parse_card(self.name, self.text)
        described = DatasetCardData()
        DatasetInfosDict(default=DatasetInfo(features=columns)).to_dataset_card_data(described)
        header = self.text.removesuffix(card.text).strip().removeprefix("---").removesuffix("---").strip()
        if header.startswith("{"):  # JSON, which cannot be edited by lines
            header = card.data.to_yaml().removeprefix("{}")
        for key, changes, outdated in (
            ("configs", {"data_files": self._data_files(split)}, ("data_dir",)),
            ("dataset_info", described["dataset_info"] | self._sizes(split, pairing), ()),
        ):
            entries = card.data.get(key)
            kept = {name: value for name, value in _default(entries).items() if name not in outdated}
            others = [other for other in _entries(entries) if not _default(other)]
            if (changed := [{"config_name": "default"} | kept | changes, *others]) != entries:
                header = _with_key(header, key, yaml_dump({key: changed}, sort_keys=False).strip())
        return f"---\n{header}\n---\n{_with_account(card.text, benchmark, split, account)}"

    def _sizes(self, split: str, pairing: Pairing) -> dict[str, Any]:
        """`push_to_hub` fails without them, and `load_dataset` if a split is missing or has another count of rows."""
        info = _default(parse_card(self.name, self.text).data.get("dataset_info"))
        known = {str(entry.get("name")): entry for entry in _entries(info.get("splits")) if entry.get("num_examples")}
        known[split] = {"name": split, "num_bytes": pairing.size, "num_examples": len(pairing.questions)}
        splits = self.splits | {split: [split_file(split)]}
        entries = [known.get(name) or self._measured(name, files) for name, files in splits.items() if files]
        total = sum(entry.get("num_bytes") or 0 for entry in entries)
        return {"splits": entries, "download_size": total, "dataset_size": total}

    def _measured(self, split: str, files: list[str]) -> dict[str, Any]:
        paths = list(map(self.fetch, files))
        count = sum(len(read_text(path, Naming()).rows) for path in paths)
        return {"name": split, "num_bytes": sum(path.stat().st_size for path in paths), "num_examples": count}

    def _data_files(self, split: str) -> list[dict[str, Any]]:
        """The owner's patterns stay as written, unless they would take in the new file."""
        config = _default(parse_card(self.name, self.text).data.get("configs"))
        declared = [] if config.get("data_dir") else _entries(config.get("data_files"))
        written = {str(entry["split"]): entry for entry in declared}
        afterwards = replace(self, files=[*self.files, split_file(split)]).splits
        entries = []
        for name, files in (self.splits | {split: [split_file(split)]}).items():
            is_ours = name == split or written.get(name, {}).get("path") == [split_file(name)]
            if name in written and not is_ours and split_file(split) not in afterwards[name]:
                entries.append(written[name])
            elif files:
                entries.append({"split": name, "path": files})
        return entries


def _with_key(header: str, key: str, block: str) -> str:
    """As text, since writing the YAML anew would drop its comments and turn `language: no` into false."""
    old = re.search(rf"^{key}:.*(\n([ #-].*|\r?$))*", header, re.MULTILINE)
    if not old:
        return f"{header}\n{block}".lstrip()
    comments = [comment for comment in re.findall(r"(?<=\s)#.*", old[0]) if comment not in block]
    return header[: old.start()] + "\n".join([block, *comments]) + header[old.end() :]


def _with_account(text: str, benchmark: Benchmark, split: str, account: str) -> str:
    introduction = _INTRODUCTION.format(**vars(benchmark))
    for other in BENCHMARKS.values():
        text = text.replace(_INTRODUCTION.format(**vars(other)), introduction)
    if not text.strip():
        text = f"\n{introduction}"
    label = f"- `{split}`: "
    if old := re.search(f"^{label}{_ACCOUNT}", text, re.MULTILINE):
        return text[: old.start()] + label + account + text[old.end() :]
    if heading := re.search(rf"^{_HEADING}(\r?\n)+", text, re.MULTILINE):
        return f"{text[: heading.end()]}{label}{account}\n{text[heading.end() :]}"
    return f"{text}\n{_HEADING}\n\n{label}{account}\n"


def describe_split(benchmark: Benchmark, source: str, folder: str, pairing: Pairing) -> str:
    rows, facts, seed = len(pairing.questions), pairing.facts.values(), pairing.seed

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
