"""Which files of a dataset folder or Hub repository make up which split."""

import glob
import posixpath
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from audio_interference.tasks import spreadsheets
from audio_interference.tasks.tables import SUFFIXES
from audio_interference.terminal.errors import UserError, describe, suggest

if TYPE_CHECKING:
    from huggingface_hub import DatasetCard

CARD = "README.md"
_NOT_DATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_SPLIT_WORD = re.compile(r"(?<![a-z])(?:train|e?val|dev|test)", re.IGNORECASE)
_SHARD_NUMBER = re.compile(r"-\d{5}-of-(\d{5}).*")


def find_splits(name: str, files: list[str], card: str, config: str | None) -> dict[str, list[str]]:
    """The dataset card's `configs` decide. Without them, the names of files and folders do."""
    chosen = _choose_config(name, card, config)
    folder, declared = PurePosixPath(chosen.get("data_dir") or ""), chosen.get("data_files")
    if declared is None:
        inside = [path.relative_to(folder) for path in map(PurePosixPath, sorted(files)) if folder in path.parents]
        splits = _undeclared_splits([str(path) for path in inside if _is_data(path) and not _hidden_parts(path)])
        return {split: [str(folder / file) for file in listed] for split, listed in splits.items()}
    if isinstance(declared, str) or all(isinstance(entry, str) for entry in declared):
        declared = [{"split": "train", "path": declared}]
    data = sorted(file for file in files if _is_data(PurePosixPath(file)))
    return {str(entry["split"]): _one_format(_matching(name, data, folder, entry["path"])) for entry in declared}


def _undeclared_splits(files: list[str]) -> dict[str, list[str]]:
    """Those that `datasets` would find, and one for each other file's name, such as noise.jsonl."""
    # Beside other data, a spreadsheet is more often a list or a summary, unless its name says otherwise.
    files = [
        file for file in files if not file.lower().endswith(spreadsheets.SUFFIXES) or _SPLIT_WORD.search(file)
    ] or files
    by_name = _grouped(files, lambda file: _split_name(PurePosixPath(file)))
    are_sharded = all(file.startswith("data/") and _SHARD_NUMBER.search(file) for file in files)
    if are_sharded or not any(map(_SPLIT_WORD.search, files)):
        return by_name
    are_conditions = any(re.search("silence|noise", name) for name in by_name)
    found = _splits_by_keyword(files, in_file_names=not are_conditions)
    owner = {file: split for split, listed in found.items() for file in listed}
    # A file's own name still reaches it, unless that would join files of several splits.
    named = {name: listed for name, listed in by_name.items() if len({owner.get(file) for file in listed}) == 1}
    if "test" in named:  # such as test.jsonl, which test_socratic.jsonl must not join
        return found | named
    if "test" not in found:  # a second name for a split would be taken for an audio condition
        named = {name: listed for name, listed in named.items() if listed[0] not in owner}
    placed = {file for listed in named.values() for file in listed} | owner.keys()
    by_folder = _grouped([file for file in files if file not in placed], lambda file: PurePosixPath(file).parts[0])
    return by_folder | named | {split: _one_format(listed) for split, listed in found.items()}


def _grouped(files: list[str], name_of: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for file in files:
        groups.setdefault(name_of(file), []).append(file)
    return {name: _one_format(listed) for name, listed in groups.items()}


def _splits_by_keyword(files: list[str], in_file_names: bool) -> dict[str, list[str]]:
    from datasets.data_files import DEFAULT_PATTERNS_SPLIT_IN_DIR_NAME, DEFAULT_PATTERNS_SPLIT_IN_FILENAME
    from fsspec.utils import glob_translate

    rules = [DEFAULT_PATTERNS_SPLIT_IN_DIR_NAME]
    if in_file_names:
        rules.append(DEFAULT_PATTERNS_SPLIT_IN_FILENAME)
    for rule in rules:
        matching = {
            str(split): [
                file for file in files if any(re.match(glob_translate(each), file.lower()) for each in patterns)
            ]
            for split, patterns in rule.items()
        }
        if found := {split: listed for split, listed in matching.items() if listed}:
            return found
    return {}


def _one_format(files: list[str]) -> list[str]:
    """The same rows are often published in two."""
    formats = [next(suffix for suffix in SUFFIXES if file.lower().endswith(suffix)) for file in files]
    stems = [file[: -len(suffix)] for file, suffix in zip(files, formats, strict=True)]
    preferred = sorted(zip(stems, formats, files, strict=True), key=lambda each: SUFFIXES.index(each[1]), reverse=True)
    kept = set({stem: file for stem, _, file in preferred}.values())
    return [file for file in files if file in kept]


def shard_count(file: str) -> int:
    numbered = _SHARD_NUMBER.search(file)
    return int(numbered[1]) if numbered else 1


def parse_card(name: str, card: str) -> "DatasetCard":
    from huggingface_hub import DatasetCard

    if not card.lstrip().startswith("---"):
        card = f"---\n{{}}\n---\n{card}"  # or the library warns that the header is missing
    try:
        return DatasetCard(card)
    except Exception as error:
        raise UserError(f"{name}: the YAML header of {CARD} is broken ({describe(error)}). Repair it") from None


def _choose_config(name: str, card: str, wanted: str | None) -> Any:
    declared = parse_card(name, card).data.get("configs") if card else None
    configs = {str(entry.get("config_name")): entry for entry in declared or []}
    if wanted in configs:
        return configs[wanted]
    if wanted and configs:
        raise UserError(f"{name} has no configuration {wanted!r}. {suggest(wanted, configs)}")
    if not configs:
        return {"data_dir": wanted} if wanted else {}
    for config_name, config in configs.items():
        if len(configs) == 1 or config_name == "default" or config.get("default"):
            return config
    raise UserError(f"{name} has several configurations. Write {name}:CONFIG. {suggest('', configs)}")


def _is_data(file: PurePosixPath) -> bool:
    return file.name.lower().endswith(SUFFIXES) and file.name not in _NOT_DATA


def _hidden_parts(path: PurePosixPath) -> int:
    return sum(part.startswith((".", "__", "~$")) for part in path.parts)


def _split_name(file: PurePosixPath) -> str:
    """`data/noise-00000-of-00002.parquet`, `noise.jsonl` and `noise/data-00000-of-00001.arrow` are `noise`."""
    stem = _SHARD_NUMBER.sub("", file.name.split(".")[0])
    unnamed = stem in ("data", "metadata") or stem.isdigit()
    return (file.parent.name or "test") if unnamed else stem


def _matching(name: str, files: list[str], folder: PurePosixPath, patterns: str | list[str]) -> list[str]:
    """As in `datasets`, * stops at a slash, and a hidden file must be asked for."""
    from fsspec.utils import glob_translate

    chosen = []
    for written in [patterns] if isinstance(patterns, str) else patterns:
        pattern = PurePosixPath(posixpath.normpath(folder / written))
        if _is_data(pattern) and not glob.has_magic(str(pattern)):
            chosen.append(str(pattern))  # even if it is missing, so that the split is not run without it
            continue
        try:
            rule = re.compile(glob_translate(str(pattern)))
        except (ValueError, re.error) as error:
            raise UserError(f"{name}: {CARD} has the pattern {written!r} ({error}). Repair it") from None
        matched = filter(rule.match, files)
        chosen += [file for file in matched if _hidden_parts(PurePosixPath(file)) == _hidden_parts(pattern)]
    return list(dict.fromkeys(chosen))
