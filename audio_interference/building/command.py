"""The command line of the three dataset builders."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from audio_interference.audio.folders import usable_clips
from audio_interference.building.card import Card, describe_split
from audio_interference.building.columns import features
from audio_interference.building.splits import write_split
from audio_interference.storage import hub
from audio_interference.storage.files import write_text
from audio_interference.storage.locking import exclusive
from audio_interference.tasks.benchmarks import Benchmark, form_name
from audio_interference.tasks.loading import load_questions
from audio_interference.tasks.splits import CARD
from audio_interference.tasks.task_file import open_task
from audio_interference.terminal import Parser, path_flag, say, seed_number, warn
from audio_interference.terminal.errors import UserError


@dataclass(frozen=True, kw_only=True)
class Build:
    """Each field is the flag of its name."""

    audio_path: Path
    output_dir: Path | None
    repo_name: str | None
    public: bool
    split: str
    source: str | None
    seed: int
    skip_bad_clips: bool


def read_build(description: str | None) -> Build:
    parser = Parser(description)
    parser.add_argument("--audio_path", type=path_flag, required=True, help="a folder of WAV, FLAC, Ogg or MP3 clips")
    parser.add_argument("--output_dir", type=path_flag, help="save the dataset in this folder")
    parser.add_argument("--repo_name", metavar="USER/NAME", help="push the dataset to this repository on the Hub")
    parser.add_argument("--public", action="store_true", help="make a new repository public")
    parser.add_argument("--split", type=_split_name, default="test", help="the split to add or replace (default: test)")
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
    loaded = load_questions(task, source)
    say(loaded.account)
    if loaded.warning:
        warn(loaded.warning)
    if found := next((q.answer_type for q in loaded.questions if q.answer_type is not benchmark.answer_type), None):
        raise UserError(f"{source.name} has the columns of {form_name(found)}, not {benchmark.name}. Use that builder")
    if len(clips) < (rows := len(loaded.questions)):
        uses = " or ".join(map(str, sorted({rows // len(clips), -(-rows // len(clips))})))
        say(f"There are {len(clips):,} clips for {rows:,} questions, so each is reused: {uses} times in all.")
    if repo and hub.ensure_dataset(repo, private=not wanted.public) == wanted.public:
        warn(f"{repo} exists and stays {'private' if wanted.public else 'public'}. Its settings page changes that")

    folder: Path = wanted.output_dir or hub.staging_folder(str(repo))
    file = f"data/{wanted.split}-00000-of-00001.parquet"
    with exclusive(folder / CARD):
        local = _local_card(folder)
        cards = [local, _hub_card(repo)[1]] if repo else [local]
        # Every card is asked, since asking also refuses another benchmark's dataset.
        clip_column = [card.takes_clip_column(benchmark, wanted.split) for card in cards]
        columns = features(benchmark.answer_type, all(clip_column))
        facts = write_split(folder / file, columns.arrow_schema, loaded.questions, clips, wanted.seed)
        origin = f"{source.name}@{source.revision}" if source.revision else Path(source.name).name
        account = describe_split(benchmark, rows, origin, audio_path.name, facts, wanted.seed)

        def updated(card: Card) -> tuple[str, set[str]]:
            """The new text, and the files that the split no longer uses."""
            in_use = {name for split, names in card.splits.items() if split != wanted.split for name in names}
            outdated = set(card.splits.get(wanted.split, [])) - in_use - {file}
            return card.with_split(benchmark, columns, wanted.split, file, account), outdated

        if wanted.output_dir:
            text, outdated = updated(local)
            write_text(folder / CARD, text)
            for name in outdated:
                (folder / name).unlink()
            say(f"Saved {rows:,} rows. Run them with --task_id {folder} --task_split {wanted.split}")
        if repo:
            _push(repo, folder, file, updated)
            say(f"Pushed {rows:,} rows. Run them with --task_id {repo} --task_split {wanted.split}")
            if not wanted.output_dir:
                (folder / file).unlink()


def _push(repo: str, folder: Path, file: str, updated: Callable[[Card], tuple[str, set[str]]]) -> None:
    try:
        dataset, card = _hub_card(repo)  # afresh: another split may have been pushed during the build
        text, outdated = updated(card)
        dataset.commit(f"Add {file}", {file: folder / file, CARD: text.encode(errors="replace")}, outdated)
    except BaseException as stop:
        stop.add_note(f"The split is kept in {folder / file}, and the same command tries again.")
        raise


def _local_card(folder: Path) -> Card:
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
    return Card(str(folder), (folder / CARD).read_text("utf-8-sig") if CARD in files else "", files)


def _hub_card(repo: str) -> tuple[hub.HubDataset, Card]:
    dataset = hub.HubDataset(repo, hub.resolve_commit(repo, None, "dataset"))
    files = dataset.list_files()
    return dataset, Card(repo, dataset.fetch(CARD).read_text("utf-8-sig") if CARD in files else "", files)
