"""Turning `--task_id` into a source: named splits, each a list of data files."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from audio_interference.storage import hub
from audio_interference.tasks.benchmarks import BENCHMARKS, PUBLISHED_PREFIX
from audio_interference.tasks.splits import CARD, find_splits, shard_count
from audio_interference.tasks.tables import SUFFIXES
from audio_interference.terminal.errors import UserError, suggest
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.messages import warn

SAMPLES = ("sample_gsm8k", "sample_arc")
_USUAL_CONFIGS = {benchmark.hub_name: benchmark.config for benchmark in BENCHMARKS.values()}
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
            raise UserError(f"{self.name} lists the split {split} but has no JSONL, Parquet, CSV or Excel file for it")
        for file in self.splits[split]:
            if (expected := shard_count(file)) > len(self.splits[split]):
                raise UserError(
                    f"{self.name} has {len(self.splits[split])} of the {expected} files of {split}. Copy it again"
                )
        paths = [self.fetch(file) for file in self.splits[split]]
        if missing := next((path for path in paths if not path.exists()), None):
            raise UserError(f"{self.name} lists {missing} in its split {split}, and lacks it. Copy it again")
        return paths


def open_source(task_id: str, config: str | None = None, revision: str | None = None) -> Source:
    path = path_flag(task_id or " ")
    if task_id in BENCHMARKS or task_id in SAMPLES:
        if path.exists():
            warn(f"{task_id} means the built-in task. For the local path of that name, write ./{task_id}")
        if task_id in SAMPLES:
            return _open_file(task_id, Path(__file__).with_name(f"{task_id}.jsonl"))
        return _open_hub(BENCHMARKS[task_id].hub_name, config or BENCHMARKS[task_id].config, revision)
    if path.is_dir():
        files = [file.relative_to(path).as_posix() for file in path.rglob("*")]
        return _open_folder(str(path.resolve()), files, path.joinpath, config)
    if path.exists():
        if config:
            raise UserError(f"{path} is one file, which has no configurations. Drop config")
        return _open_file(str(path.resolve()), path)
    if not task_id.lower().endswith(SUFFIXES):
        if found := _HUB_NAME.fullmatch(f"lca0503/{task_id}" if task_id.startswith(PUBLISHED_PREFIX) else task_id):
            config = config or found["config"] or _USUAL_CONFIGS.get(found["name"])
            return _open_hub(found["name"], config, revision or found["revision"])
        if "/" not in task_id:
            hint = suggest(task_id, [*BENCHMARKS, *SAMPLES])
            raise UserError(f"{task_id!r} is not a task's name, a local path or a Hub USER/NAME. {hint}")
    raise UserError(f"{task_id}: no such file or folder. Check the path")


def _open_file(name: str, path: Path) -> Source:
    if path.suffix.lower() in (".xls", ".xlsm", ".ods", ".numbers"):
        raise UserError(f"{path}: this kind of spreadsheet is not read. Save it as .xlsx or .csv")
    return Source(name, {"test": [str(path)]}, Path)


def _open_hub(name: str, config: str | None, revision: str | None = None) -> Source:
    dataset = hub.HubDataset(name, hub.resolve_commit(name, revision, "dataset"))
    files = dataset.list_files()
    if hub.is_offline() and (name, config) in _USUAL_CONFIGS.items() and not dataset.has_cached(CARD):
        # `hf download --include` leaves the card out. These keep each configuration in a folder of its name.
        files = [file for file in files if file != CARD]
    source = _open_folder(name, files, dataset.fetch, config)
    return replace(source, name=f"{name}:{config}" if config else name, revision=dataset.revision)


def _open_folder(name: str, files: list[str], fetch: Callable[[str], Path], config: str | None = None) -> Source:
    card = fetch(CARD).read_text(encoding="utf-8-sig", errors="replace") if CARD in files else ""
    try:
        splits = find_splits(name, files, card, config)
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{name}: `configs` in {CARD} is not in the Hub's format. Repair it") from None
    if not splits:
        raise UserError(
            f"{name} holds no JSONL, Parquet, CSV or Excel files. Give a dataset's folder, or one such file"
        )
    return Source(name, splits, fetch)
