"""The command line of the three dataset builders."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from audio_interference import hub
from audio_interference.audio.folders import usable_clips
from audio_interference.building.benchmarks import Benchmark, features
from audio_interference.building.card import Card, describe_split
from audio_interference.building.splits import write_split
from audio_interference.errors import UserError
from audio_interference.files import write_text
from audio_interference.locking import exclusive
from audio_interference.questions.layout import CARD
from audio_interference.questions.loading import load_questions
from audio_interference.questions.sources import open_source
from audio_interference.terminal import Parser, path_flag, say, seed_number, warn


def builder_parser(description: str | None) -> Parser:
    parser = Parser(description)
    parser.add_argument("--audio_path", type=path_flag, required=True, help="a folder of WAV, FLAC, Ogg or MP3 clips")
    parser.add_argument("--output_dir", type=path_flag, help="save the dataset in this folder")
    parser.add_argument("--repo_name", metavar="USER/NAME", help="push the dataset to this repository on the Hub")
    parser.add_argument("--public", action="store_true", help="make a new repository public")
    parser.add_argument("--split", type=_split_name, default="test", help="the split to add or replace (default: test)")
    parser.add_argument("--source", metavar="FILE", help="read the questions from a JSONL or Parquet file")
    parser.add_argument("--seed", type=seed_number, default=0, help="for the pairing (default: 0)")
    parser.add_argument("--skip_bad_clips", action="store_true", help="go on without clips that cannot be read")
    return parser


def _split_name(text: str) -> str:
    if not re.fullmatch(r"\w+", text, re.ASCII) or text == "all":
        raise ArgumentTypeError(f"expected letters, digits and underscores, other than 'all', not {text!r}")
    return text


def build(benchmark: Benchmark, options: Namespace) -> None:
    if options.repo_name is None and not options.output_dir:
        raise UserError("the dataset has nowhere to go. Pass --output_dir, --repo_name or both")
    repo = None if options.repo_name is None else hub.writable_name(options.repo_name)
    audio_path = options.audio_path.resolve()
    clips = usable_clips(audio_path, options.skip_bad_clips)
    source = open_source(options.source or benchmark.hub_name)
    loaded = load_questions(source)
    if loaded.kind is not benchmark.kind:
        raise UserError(f"{source.name} has the columns of {loaded.kind}, not {benchmark.kind}. Use that builder")
    if len(clips) < (rows := len(loaded.questions)):
        uses = " or ".join(map(str, sorted({rows // len(clips), -(-rows // len(clips))})))
        say(f"There are {len(clips):,} clips for {rows:,} questions, so each is reused: {uses} times in all.")
    if repo and hub.ensure_dataset(repo, private=not options.public) == options.public:
        warn(f"{repo} exists and stays {'private' if options.public else 'public'}. Its settings page changes that")

    folder: Path = options.output_dir or hub.staging_folder(str(repo))
    file = f"data/{options.split}-00000-of-00001.parquet"
    with exclusive(folder / CARD):
        local = _local_card(folder)
        cards = [local, _hub_card(repo)[1]] if repo else [local]
        # Every card is asked, since asking also refuses another benchmark's dataset.
        clip_column = [card.takes_clip_column(benchmark, options.split) for card in cards]
        columns = features(benchmark.kind, all(clip_column))
        facts = write_split(folder / file, columns.arrow_schema, loaded.questions, clips, options.seed)
        origin = f"{source.name}@{source.revision}" if source.revision else Path(source.name).name
        account = describe_split(benchmark, rows, origin, audio_path.name, facts, options.seed)

        def updated(card: Card) -> tuple[str, set[str]]:
            """The new text, and the files that the split no longer uses."""
            in_use = {name for split, names in card.splits.items() if split != options.split for name in names}
            outdated = set(card.splits.get(options.split, [])) - in_use - {file}
            return card.with_split(benchmark, columns, options.split, file, account), outdated

        if options.output_dir:
            text, outdated = updated(local)
            write_text(folder / CARD, text)
            for name in outdated:
                (folder / name).unlink()
            say(f"Saved {rows:,} rows. Run them with --task_id {folder} --task_split {options.split}")
        if repo:
            _push(repo, folder, file, updated)
            say(f"Pushed {rows:,} rows. Run them with --task_id {repo} --task_split {options.split}")
            if not options.output_dir:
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
