"""The command line of the three dataset builders."""

import os
import re
import shlex
from argparse import ArgumentTypeError
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference.audio.folders import usable_clips
from audio_interference.building.card import Card, describe_split, split_file
from audio_interference.building.columns import CLIP_COLUMN, columns_to_keep, features
from audio_interference.building.rebuilding import must_write, refuse_to_displace
from audio_interference.building.splits import Pairing, write_split
from audio_interference.storage import hub
from audio_interference.storage.files import replacing
from audio_interference.storage.locking import exclusive
from audio_interference.tasks.benchmarks import Benchmark, form_name
from audio_interference.tasks.loading import load_questions
from audio_interference.tasks.splits import CARD
from audio_interference.tasks.task_file import open_task
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.flags import Parser, path_flag, seed_number
from audio_interference.terminal.interrupts import uninterrupted
from audio_interference.terminal.messages import say, warn


@dataclass(frozen=True, kw_only=True)
class Build:
    """Each field is the flag of its name."""

    audio_path: Path
    output_dir: Path | None
    repo_name: str | None
    public: bool
    split: str
    overwrite: bool
    source: str | None
    seed: int
    skip_bad_clips: bool


def read_build(description: str | None) -> Build:
    parser = Parser(description)
    parser.add_argument("--audio_path", type=path_flag, required=True, help="a folder of WAV, FLAC, Ogg or MP3 clips")
    parser.add_argument("--output_dir", type=path_flag, help="save the dataset in this folder")
    parser.add_argument("--repo_name", metavar="USER/NAME", help="push the dataset to this repository on the Hub")
    parser.add_argument("--public", action="store_true", help="push to a public repository, or make a new one public")
    parser.add_argument("--split", type=_split_name, default="test", help="the split to add (default: test)")
    parser.add_argument("--overwrite", action="store_true", help="replace the split if it has other questions or clips")
    parser.add_argument("--source", metavar="FILE", help="read the questions from a file that --task_id takes")
    parser.add_argument("--seed", type=seed_number, default=0, help="for the pairing (default: 0)")
    parser.add_argument("--skip_bad_clips", action="store_true", help="go on without clips that cannot be read")
    return Build(**vars(parser.parse()))


def _split_name(text: str) -> str:
    if not re.fullmatch(r"\w+", text, re.ASCII) or text == "all":
        raise ArgumentTypeError(f"expected letters, digits and underscores, other than 'all', not {text!r}")
    return text


def build(benchmark: Benchmark, wanted: Build) -> None:
    if wanted.repo_name is None and not wanted.output_dir:
        raise UserError("the dataset has nowhere to go. Pass --output_dir, --repo_name or both")
    repo = None if wanted.repo_name is None else hub.writable_name(wanted.repo_name)
    audio_path = wanted.audio_path.resolve()
    clips = usable_clips(audio_path, wanted.skip_bad_clips)
    task, source = open_task(wanted.source or benchmark.hub_name)
    if task.template:
        raise UserError(
            f"{task.source} has a template, which a dataset cannot hold. Build without it, "
            "and then run a task file that has the template and the dataset as its source"
        )
    loaded = load_questions(task, source)
    say(loaded.account)
    if found := next((q.answer_type for q in loaded.questions if q.answer_type is not benchmark.answer_type), None):
        raise UserError(f"{source.name} has the columns of {form_name(found)}, not {benchmark.name}. Use that builder")
    if len(clips) < (rows := len(loaded.questions)):
        uses = " or ".join(map(str, sorted({rows // len(clips), -(-rows // len(clips))})))
        say(f"There are {len(clips):,} clips for {rows:,} questions, so each is reused: {uses} times in all.")
    if repo:
        _prepare_repository(repo, wanted.public)

    split, file = wanted.split, split_file(wanted.split)
    pairing = Pairing(loaded.questions, clips, wanted.seed)
    origin = f"{source.name}@{source.revision}" if source.revision else Path(source.name).name
    folder: Path = wanted.output_dir or hub.staging_folder(str(repo))
    with exclusive(folder / CARD):
        local = _local_card(folder, split) if wanted.output_dir else None
        dataset, remote = _hub_card(repo) if repo else (None, None)
        needed = columns_to_keep(loaded.questions)
        columns = _columns_for([card for card in (local, remote) if card], benchmark, split, needed)

        def lacks_rows(card: Card) -> bool:
            refuse_to_displace(card, split, loaded.files, wanted.overwrite)
            return must_write(card, split, columns.arrow_schema, pairing, wanted.overwrite)

        def new_text(card: Card) -> bytes:
            account = describe_split(benchmark, origin, audio_path.name, pairing)
            return card.with_split(benchmark, columns, split, pairing, account).encode(errors="backslashreplace")

        # Either place may refuse, so both are asked before anything is written.
        to_save = local is not None and lacks_rows(local)
        to_push = remote is not None and lacks_rows(remote)
        with ExitStack() as files:
            card_file = files.enter_context(replacing(folder / CARD)) if local else None
            if to_save or (to_push and not local):
                (folder / file).parent.mkdir(exist_ok=True)
                write_split(files.enter_context(replacing(folder / file)), columns.arrow_schema, pairing)
            if local and card_file:
                card_file.write(new_text(local))
                card_file.flush()
            with uninterrupted():  # the split and its card change together
                files.close()
        if local:
            # A bare name could be taken for a built-in task.
            task_id = str(folder) if len(folder.parts) > 1 or folder.is_absolute() else f"./{folder}"
            _say_done(
                f"Saved {rows:,} rows" if to_save else f"{folder} has these {rows:,} rows already", task_id, split
            )
        if repo and remote:
            try:
                latest, remote = _hub_card(repo)
                if latest != dataset:  # someone has pushed during the build
                    remote.shared_columns(benchmark, split, needed)
                    to_push = lacks_rows(remote)
                additions: dict[str, Path | bytes] = {file: folder / file} if to_push else {}
                if (text := new_text(remote)) != remote.text.encode() or to_push:
                    latest.commit(f"Add {file}", additions | {CARD: text})
            except BaseException as stop:
                stop.add_note(f"The split is kept in {folder / file}, and the same command tries again.")
                raise
            _say_done(f"Pushed {rows:,} rows" if to_push else f"{repo} has these {rows:,} rows already", repo, split)
            if not local:
                (folder / file).unlink(missing_ok=True)


def _columns_for(cards: list[Card], benchmark: Benchmark, split: str, needed: set[str]) -> Any:
    fixed = [columns for card in cards if (columns := card.shared_columns(benchmark, split, needed))]
    if fixed and fixed[0] != fixed[-1]:
        raise UserError(f"{cards[0].name} and {cards[-1].name} have different columns. Build for each by itself")
    return features(benchmark.answer_type, fixed[0] if fixed else {*needed, CLIP_COLUMN})


def _prepare_repository(repo: str, public: bool) -> None:
    is_private = hub.ensure_dataset(repo, private=not public)
    if not is_private and not public:
        raise UserError(
            f"{repo} is public, so anyone could download the clips. Pass --public to publish them, "
            "or choose a private or new --repo_name"
        )
    if is_private and public:
        warn(f"{repo} exists and stays private. Its settings page changes that")


def _say_done(what: str, task_id: str, split: str) -> None:
    say(f"{what}. Run them with --task_id {shlex.quote(task_id)} --task_split {split}")


def _local_card(folder: Path, split: str) -> Card:
    if (folder / CARD).is_symlink():
        raise UserError(f"{folder / CARD} is a link, which the card would replace. Put a copy there instead")
    # Asked for by name, as a listing misses them behind a link, or in another case on macOS.
    targets = [file for file in (CARD, split_file(split)) if os.path.lexists(folder / file)]
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}.union(targets)
    links = tuple(file for file in targets if (folder / file).is_symlink())
    return Card(str(folder), sorted(files), folder.joinpath, links)


def _hub_card(repo: str) -> tuple[hub.HubDataset, Card]:
    dataset = hub.HubDataset(repo, hub.resolve_commit(repo, None, "dataset"))
    return dataset, Card(repo, dataset.list_files(), dataset.fetch)
