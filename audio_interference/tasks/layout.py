"""Which files of a dataset folder or Hub repository make up which split."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from audio_interference.tasks.tables import SUFFIXES
from audio_interference.terminal.errors import UserError, describe, suggest

if TYPE_CHECKING:
    from huggingface_hub import DatasetCard

CARD = "README.md"
_NOT_DATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_SHARD_NUMBER = re.compile(r"-\d{5}-of-(\d{5}).*")


def find_splits(name: str, files: list[str], card: str, config: str | None) -> dict[str, list[str]]:
    """The dataset card's `configs` decide. Without them, the files' names do."""
    data = sorted(file for file in files if _is_data(PurePosixPath(file)))
    chosen = choose_config(name, card, config)
    declared = chosen.get("data_files")
    if declared is None:
        splits: dict[str, list[str]] = {}
        for file in data:
            if file.startswith(chosen.get("data_dir", "")):
                splits.setdefault(_split_name(PurePosixPath(file)), []).append(file)
        return splits
    if isinstance(declared, str) or all(isinstance(entry, str) for entry in declared):
        declared = [{"split": "train", "path": declared}]
    folder = PurePosixPath(chosen.get("data_dir", ""))
    return {str(entry["split"]): _matching(data, folder, entry["path"]) for entry in declared}


def declared_sizes(name: str, card: str, config: str) -> dict[str, int]:
    """Each split's number of rows, if the card gives it."""
    described = parse_card(name, card).data.get("dataset_info") or []
    for entry in described if isinstance(described, list) else [described]:
        if entry.get("config_name", "default") == config:
            splits = entry.get("splits") or []
            return {str(split["name"]): split["num_examples"] for split in splits if "num_examples" in split}
    return {}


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


def choose_config(name: str, card: str, wanted: str | None) -> Any:
    declared = parse_card(name, card).data.get("configs") if card else None
    configs = {str(entry.get("config_name")): entry for entry in declared or []}
    if wanted in configs:
        return configs[wanted]
    if wanted and configs:
        raise UserError(f"{name} has no configuration {wanted!r}. {suggest(wanted, configs)}")
    if not configs:
        return {"data_dir": f"{wanted}/"} if wanted else {}
    for config_name, config in configs.items():
        if len(configs) == 1 or config_name == "default" or config.get("default"):
            return config
    raise UserError(f"{name} has several configurations. Write {name}:CONFIG. {suggest('', configs)}")


def _is_data(file: PurePosixPath) -> bool:
    hidden = any(part.startswith((".", "__")) for part in file.parts)
    return file.name.lower().endswith(SUFFIXES) and file.name not in _NOT_DATA and not hidden


def _split_name(file: PurePosixPath) -> str:
    """`data/noise-00000-of-00002.parquet`, `noise.jsonl` and `noise/data-00000-of-00001.arrow` are `noise`."""
    stem = _SHARD_NUMBER.sub("", file.name.split(".")[0])
    unnamed = stem in ("data", "metadata") or stem.isdigit()
    return (file.parent.name or "test") if unnamed else stem


def _matching(files: list[str], folder: PurePosixPath, patterns: str | list[str]) -> list[str]:
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return [file for pattern in patterns for file in files if fnmatchcase(file, str(folder / pattern))]
