"""Telling local checkpoints apart by all that is in them."""

import hashlib
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from audio_interference.provenance.file_digests import digest_of_file
from audio_interference.provenance.revisions import covers_every_byte, local_revision, prove_sameness
from audio_interference.provenance.sources import meaning_of
from audio_interference.results.journal import journal_path
from audio_interference.results.record import RecordedModel, record_path
from audio_interference.terminal.flags import path_flag

_BLOCKS, _BLOCK_BYTES = 256, 4096
_USUAL_SUFFIXES = {".safetensors", ".bin", ".pt", ".pth", ".gguf", ".json", ".model", ".jinja"}  # never to change
_SKIPPED_FOLDERS = ("__pycache__", "__MACOSX", "report_clips*", "figures.new*")
# Some trainers keep their checkpoints among their logs.
_LOG_FOLDERS = {"log", "logs", "wandb"}
_WEIGHTS = {
    ".ckpt", ".safetensors", ".bin", ".pt", ".pth", ".gguf", ".onnx", ".h5", ".npz", ".pkl", ".msgpack", ".nemo",
}  # fmt: skip
_LOGS = ("*.log", "*.log.*", "*.out", "*.err", "log.txt", "*[._-]log.txt", "*.tfevents.*")
_OUR_TABLES = (
    "summary.csv", "summary.md", "summary.tex", "summary.new*",
    "table_*.md", "table_*.tex", "scoreboard_*.md", "scoreboard_*.tex",
)  # fmt: skip
_OUR_FILES = ("*.run.json", "*.partial", "sweep.json", "report.html", "report.new*.html", *_OUR_TABLES)


def fingerprint(path: Path) -> str:
    files = _files_of(path)
    complete = hashlib.sha256()
    for file in files:
        content = meaning_of(file.read_bytes()) if file.suffix == ".py" else digest_of_file(file)
        complete.update(os.fsencode(f"{file.relative_to(path).as_posix()} {content}\n"))
    return local_revision(*_sampled_digests(path, files), complete.hexdigest()[:16])


def is_unproven(saved: RecordedModel, today: RecordedModel, result: Path) -> bool:
    """Whether the weights may have changed since an older record was written, in a way that it cannot show."""
    old, new = saved.settings.get("model_revision"), today.settings.get("model_revision")
    if not covers_every_byte(new) or covers_every_byte(old):
        return saved.unproven_weights
    if old and not prove_sameness(old, new):
        return True
    written = max(each.stat().st_mtime for each in (journal_path(result), record_path(result)) if each.exists())
    largest_seen_whole = _BLOCKS * _BLOCK_BYTES if old else 0
    statuses = (file.stat() for file in _files_of(path_flag(today.id)))
    return any(status.st_mtime > written and status.st_size > largest_seen_whole for status in statuses)


def _files_of(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(_model_files(path))


def _sampled_digests(path: Path, files: list[Path]) -> tuple[str, str, bool]:
    """What older records know a checkpoint by, so this must never change."""
    top, whole = hashlib.sha256(), hashlib.sha256()
    largest, weights_at_top = 0, True
    for file in files:
        size = file.stat().st_size
        blocks = _spread_blocks(file, size)
        name = file.name if file == path else file.relative_to(path).as_posix()
        whole.update(os.fsencode(f"{name} {size}") + blocks)
        at_top = file == path or (file.parent == path and file.suffix in _USUAL_SUFFIXES)
        if at_top:
            top.update(f"{name} {size}".encode(errors="replace") + blocks)
        if size > largest and file.suffix not in (".json", ".md", ".txt"):
            largest, weights_at_top = size, at_top
    return top.hexdigest()[:16], whole.hexdigest()[:16], weights_at_top


def _spread_blocks(file: Path, size: int) -> bytes:
    blocks = []
    with file.open("rb") as stream:
        for offset in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
            stream.seek(offset)
            blocks.append(stream.read(_BLOCK_BYTES))
    return b"".join(blocks)


def _model_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Through links, and without what cannot be the model: hidden files, logs and our own outputs."""
    if (real := folder.resolve()) in ancestors:
        return
    entries = {entry.name: entry for entry in folder.iterdir() if not entry.name.startswith(".")}
    for name, entry in entries.items():
        if entry.is_dir():
            is_skipped = any(fnmatch(name, pattern) for pattern in _SKIPPED_FOLDERS)
            inner = () if is_skipped else _model_files(entry, (*ancestors, real))
            yield from (file for file in inner if name not in _LOG_FOLDERS or file.suffix in _WEIGHTS)
        elif entry.is_file() and not any(fnmatch(name, pattern) for pattern in (*_LOGS, *_OUR_FILES)):
            is_result = any(name.removesuffix(".gz") + end in entries for end in (".run.json", ".partial"))
            is_figure = folder.name == "figures" and entry.suffix in (".png", ".pdf")
            if not is_result and not is_figure and not _holds_our_details(entry):
                yield entry


def _holds_our_details(file: Path) -> bool:
    """What `--details` writes may have any name."""
    with file.open("rb") as stream:
        return bool(re.match(rb'{"id": .*, "gold": .*, "line": \d+, "extracted": ', stream.read(500)))
