"""Turning `--task_id` into a source: named splits, each a list of data files."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from audio_interference import hub
from audio_interference.errors import UserError, suggest
from audio_interference.questions.layout import CARD, find_splits, shard_count
from audio_interference.questions.tables import SUFFIXES
from audio_interference.terminal import path_flag, warn

BENCHMARKS = {
    "gsm8k": ("openai/gsm8k", "main"),
    "mmlu": ("cais/mmlu", "all"),
    "arc": ("allenai/ai2_arc", "ARC-Challenge"),
    "arc_challenge": ("allenai/ai2_arc", "ARC-Challenge"),
}
SAMPLES = ("sample_gsm8k", "sample_arc")
_PUBLISHED_PREFIX = "audio_interference_"
_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/[\w.-]+)(?::(?P<config>[^@]+))?(?:@(?P<revision>.+))?")


@dataclass(frozen=True)
class Source:
    name: str
    splits: dict[str, list[str]]
    fetch: Callable[[str], Path]
    revision: str | None = None

    def files(self, split: str) -> list[Path]:
        """The split's files, downloaded if need be."""
        if not self.splits[split]:
            raise UserError(f"{self.name} lists the split {split} but has no JSONL or Parquet file for it")
        for file in self.splits[split]:
            if (expected := shard_count(file)) > len(self.splits[split]):
                raise UserError(
                    f"{self.name} has {len(self.splits[split])} of the {expected} files of {split}. Copy it again"
                )
        return [self.fetch(file) for file in self.splits[split]]


@functools.cache
def open_source(task_id: str) -> Source:
    path = path_flag(task_id or " ")
    if task_id in BENCHMARKS or task_id in SAMPLES:
        if path.exists():
            warn(f"{task_id} means the built-in task. For the local path of that name, write ./{task_id}")
        if task_id in SAMPLES:
            return _open_file(task_id, Path(__file__).with_name(f"{task_id}.jsonl"))
        return _open_hub(*BENCHMARKS[task_id])
    if path.is_dir():
        files = [file.relative_to(path).as_posix() for file in path.rglob("*")]
        return _open_folder(str(path.resolve()), files, path.joinpath)
    if path.exists():
        return _open_file(str(path.resolve()), path)
    if not task_id.lower().endswith(SUFFIXES):
        if found := _HUB_NAME.fullmatch(f"lca0503/{task_id}" if task_id.startswith(_PUBLISHED_PREFIX) else task_id):
            config = found["config"] or dict(BENCHMARKS.values()).get(found["name"])
            return _open_hub(found["name"], config, found["revision"])
        if "/" not in task_id:
            hint = suggest(task_id, [*BENCHMARKS, *SAMPLES])
            raise UserError(f"{task_id!r} is not a task's name, a local path or a Hub USER/NAME. {hint}")
    raise UserError(f"{task_id}: no such file or folder. Check the path")


def _open_file(name: str, path: Path) -> Source:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise UserError(f"{path}: questions are read from JSONL or Parquet. Convert the file")
    return Source(name, {"test": [str(path)]}, Path)


def _open_hub(name: str, config: str | None, revision: str | None = None) -> Source:
    dataset = hub.HubDataset(name, hub.resolve_commit(name, revision, "dataset"))
    source = _open_folder(name, dataset.list_files(), dataset.fetch, config)
    return Source(f"{name}:{config}" if config else name, source.splits, source.fetch, dataset.revision)


def _open_folder(name: str, files: list[str], fetch: Callable[[str], Path], config: str | None = None) -> Source:
    card = fetch(CARD).read_text(encoding="utf-8-sig", errors="replace") if CARD in files else ""
    try:
        splits = find_splits(name, files, card, config)
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{name}: `configs` in {CARD} is not in the Hub's format. Repair it") from None
    if not splits:
        raise UserError(f"{name} holds no JSONL or Parquet files. Give a dataset's folder, or one such file")
    return Source(name, splits, fetch)
