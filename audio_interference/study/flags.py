"""The sweep's own flags, and the models that they name."""

import shlex
import sys
from argparse import ArgumentError, Namespace
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from audio_interference.engines.openai import OpenAI
from audio_interference.engines.options import backend_options, own_flags
from audio_interference.inference.direct import DIRECT_HELP
from audio_interference.inference.flags import (
    CONDITION_HELP,
    MOST_RUNS,
    add_limit_flag,
    add_sample_flags,
    add_shared_flags,
    read_workers,
    refuse_taken_flags,
)
from audio_interference.inference.loading import ChosenModel
from audio_interference.inference.mitigating import MITIGATION_HELP, find_mitigation, process_of
from audio_interference.inference.scripts import Script, find_script, shipped_names
from audio_interference.requests.mitigations import SELF_CONSISTENCY, Mitigation
from audio_interference.results.folder_names import folder_name
from audio_interference.study.engine_help import engine_help
from audio_interference.study.presets import FSD, NEED_SPEECH, PRESETS, Grid
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.flags import Parser, fraction, non_negative, path_flag, positive_int, sample_count
from audio_interference.terminal.installation import SPEECH_MODULES, install_hint
from audio_interference.terminal.messages import warn

_OUTPUT_DIR = "outputs"
_OUR_FILES = {"figures", "report.html", "summary.csv", "summary.md", "summary.tex", "sweep.json"}


@dataclass(frozen=True, kw_only=True)
class Study:
    grids: list[Grid]
    models: dict[str, ChosenModel]  # by how the grids name them
    mitigations: dict[str, Mitigation]  # likewise
    output_dir: Path
    fsd_path: Path | None
    needs_fsd: bool  # asked for by name, and not only through a preset
    top_p: float | None  # None, here and below, is each model's or mitigation's own
    max_tokens: int | None
    votes: int | None
    repeats: int
    early_stop: bool
    labels: list[str] | None  # of each grid's models, in their order
    seed: int
    skip_bad_clips: bool
    overwrite: bool
    dry_run: bool
    embed_clips: bool
    reference: str | None


def build_parser(description: str | None) -> Parser:
    parser = Parser(description, usage="%(prog)s --models MODEL [MODEL ...] (--preset NAME | --tasks TASK ...) [flags]")
    first = parser.add_argument_group(MOST_RUNS, "Any other flag overrides the preset.")
    first.add_argument(
        "--preset",
        nargs="+",
        choices=PRESETS,
        metavar="NAME",
        help=f"one of {', '.join(PRESETS)}. Take quick for a first look at your model",
    )
    first.add_argument(
        "--models",
        nargs="+",
        metavar="MODEL",
        help="an inference script by name or path, with its model if you like: vllm=MODEL_ID, qwen25omni, ./mine.py",
    )
    first.add_argument("--tasks", nargs="+", metavar="TASK", help="gsm8k, mmlu, arc, a Hub dataset, a folder or a file")
    first.add_argument("--conditions", nargs="+", metavar="AUDIO", help=f"{CONDITION_HELP} (default: silence noise)")
    first.add_argument(
        "--output_dir", type=path_flag, default=_OUTPUT_DIR, help="for results and report (default: outputs)"
    )
    add_limit_flag(first)

    study = parser.add_argument_group("the study and its report")
    study.add_argument("--dry_run", action="store_true", help="list the cells, and estimate what they will cost")
    study.add_argument("--direct", action="store_true", help=DIRECT_HELP)
    study.add_argument(
        "--labels", nargs="+", metavar="NAME", help="a name for each model, for its folder and its rows in the report"
    )
    study.add_argument("--fsd_path", type=path_flag, help="FSD50K's audio folder, for the condition fsd")
    study.add_argument("--embed_clips", action="store_true", help="pack your own clips into report.html, to send them")

    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--mitigations", nargs="+", metavar="FIX", help=f"{MITIGATION_HELP} (default: none)")
    fixes.add_argument(
        "--listening",
        nargs="+",
        metavar="TASK",
        help="tasks whose own clips are needed, or spoken:TASK, to check that the model still listens",
    )
    fixes.add_argument(
        "--reference", metavar="LABEL", help="put the other models on the scoreboard, as fixes of this one"
    )

    decoding = parser.add_argument_group("decoding", "By default, each model has its own.")
    decoding.add_argument(
        "--temperatures", "--temperature", nargs="+", type=non_negative, metavar="T", help="0 is greedy"
    )
    decoding.add_argument("--top_p", type=fraction, help="nucleus sampling's share")
    decoding.add_argument("--max_tokens", type=positive_int, help="new tokens at most")
    decoding.add_argument(
        "--num_samples", type=sample_count, help=f"for self_consistency (default: {SELF_CONSISTENCY.votes})"
    )
    add_sample_flags(decoding)
    add_shared_flags(parser, "replace cells that were made with other settings or code")
    return parser


def read_study(description: str | None, arguments: Sequence[str] | None = None) -> Study:
    arguments = sys.argv[1:] if arguments is None else arguments
    scripts = _find_scripts(description, arguments)
    parser, any_engine = build_parser(description), Parser(None, conflict_handler="resolve")
    for script, _ in scripts.values():
        refuse_taken_flags(parser, script.model.backend)
        script.model.backend.add_flags(any_engine)
    options, engine_arguments = parser.parse_known_args(arguments)
    parser.refuse_unknown_flags(engine_arguments, any_engine)
    grids = _read_grids(options)
    if not grids[0].models or not (grids[0].tasks or grids[0].listening):
        lacking = "--models, as in --models vllm=MODEL_ID" if grids[0].tasks else "--models and --tasks, or a --preset"
        parser.error(f"give {lacking}")

    mitigations = _find_mitigations(grids)
    voting = any(mitigation.votes > 1 for mitigation in mitigations.values())
    if options.num_samples and (options.num_samples == 1 or not voting):
        parser.error("--num_samples is the size of a vote: give 2 or more, with --mitigations self_consistency")
    if options.early_stop and not voting:
        parser.error("--early_stop ends a vote: add --mitigations self_consistency, or drop it")
    if options.labels and (problem := _problem_with_labels(options.labels, grids)):
        parser.error(problem)
    if options.fsd_path and FSD not in (options.conditions or ([FSD] if options.preset else [])):
        parser.error(f"--fsd_path is for the condition {FSD}: add that to --conditions")

    engine_options = any_engine.parse_args(engine_arguments)  # a word that no model takes is a mistake
    backends = [script.model.backend for script, _ in scripts.values()]
    keys = sorted({backend.key_variable for backend in backends if isinstance(backend, OpenAI)})
    if len(keys) > 1 and engine_options.base_url:
        parser.error(f"--base_url would get both {' and '.join(keys)}. Name your own server in OPENAI_BASE_URL instead")
    models = {}
    for name, (script, model_id) in scripts.items():
        parsed, _ = own_flags(script.model.backend).parse_known_args(engine_arguments)
        flags = backend_options(script.model.backend, model_id, parsed)
        models[name] = ChosenModel(script, model_id, read_workers(options), options.ignore_edits, flags)
    return Study(
        grids=grids,
        models=models,
        mitigations=mitigations,
        output_dir=options.output_dir,
        fsd_path=options.fsd_path,
        needs_fsd=bool(options.conditions),
        top_p=options.top_p,
        max_tokens=options.max_tokens,
        votes=options.num_samples,
        repeats=options.repeats,
        early_stop=options.early_stop,
        labels=options.labels,
        seed=options.seed,
        skip_bad_clips=options.skip_bad_clips,
        overwrite=options.overwrite,
        dry_run=options.dry_run,
        embed_clips=options.embed_clips,
        reference=options.reference,
    )


def read_intent() -> Namespace | None:
    """What a command that may be wrong was meant to sweep. None where even that is unclear, or it asks for help."""
    parser = Parser(None, add_help=False, exit_on_error=False)
    for flag in "--preset", "--models", "--labels":
        parser.add_argument(flag, nargs="*", default=())
    parser.add_argument("--output_dir", type=path_flag, default=_OUTPUT_DIR)
    parser.add_argument("--dry_run", action="store_true")
    try:
        intent, others = parser.parse_known_args()
    except ArgumentError:
        return None
    grids = [grid for preset in intent.preset for grid in PRESETS.get(preset, ())]
    intent.models = intent.models or [name for grid in grids for name in grid.models]
    return None if {"-h", "--help"} & set(others) else intent


def _find_scripts(description: str | None, arguments: Sequence[str]) -> dict[str, tuple[Script, str]]:
    """First, since the other flags depend on them."""
    if {"-h", "--help"} & set(arguments):
        print(build_parser(description).format_help(), engine_help(_scripts_for_help(arguments)), sep="\n")
        sys.exit(0)
    parser = Parser(None)
    parser.add_argument("--preset", nargs="+", choices=PRESETS, default=())
    parser.add_argument("--models", nargs="+")
    chosen = parser.parse_known_args(arguments)[0]
    names = chosen.models or [name for preset in chosen.preset for grid in PRESETS[preset] for name in grid.models]
    return {name: _find(name) for name in dict.fromkeys(names)}


def _scripts_for_help(arguments: Sequence[str]) -> list[Script]:
    """Those in --models, or else all of ours."""
    parser = Parser(None, add_help=False)
    parser.add_argument("--models", nargs="*", default=())
    names = [text.partition("=")[0] for text in parser.parse_known_args(arguments)[0].models]
    return list(map(find_script, dict.fromkeys(names or shipped_names())))


def _read_grids(options: Namespace) -> list[Grid]:
    values = {item.name: getattr(options, item.name) for item in fields(Grid)}
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in values.items() if value
    }
    grids = [grid for name in options.preset or () for grid in PRESETS[name]] or [Grid()]
    if not all(map(find_spec, SPEECH_MODULES)):
        grids = [_without_speech(grid, given.keys()) for grid in grids]
    return [replace(grid, **given) for grid in grids]


def _problem_with_labels(labels: list[str], grids: list[Grid]) -> str | None:
    for grid in grids:
        if len(grid.models) != len(labels):
            return f"--labels has {len(labels)} names for {len(grid.models)} models: give one for each, in their order"
    folders = [folder_name(label).lower() for label in labels]
    for label, folder in zip(labels, folders, strict=True):
        if not label.strip() or folder in _OUR_FILES:
            return f"--labels cannot name a model {label!r}: choose another name"
        if folders.count(folder) > 1:
            return f"--labels has {label!r} twice, apart from letter case: give each model its own name"
    return None


def _without_speech(grid: Grid, overridden: Collection[str]) -> Grid:
    listed = {
        name: values for name, values in asdict(grid).items() if name not in overridden and isinstance(values, tuple)
    }
    if left_out := [value for values in listed.values() for value in values if value in NEED_SPEECH]:
        warn(f"the preset leaves out {', '.join(left_out)}, for lack of the extra `speech`. {install_hint('speech')}")
    kept: dict[str, Any] = {
        name: tuple(value for value in values if value not in NEED_SPEECH) for name, values in listed.items()
    }
    return replace(grid, **kept)


def _find_mitigations(grids: list[Grid]) -> dict[str, Mitigation]:
    texts = dict.fromkeys(text for grid in grids for text in grid.mitigations)
    found = {text: find_mitigation(text) for text in texts}
    paths: dict[str, Path] = {}
    for process in filter(None, map(process_of, found.values())):
        if (other := paths.setdefault(process.path.stem.lower(), process.path)) != process.path:
            raise UserError(f"the fixes {other} and {process.path} would have one name. Rename one of the files")
    return found


def _names_a_script(name: str) -> bool:
    """A folder may share its name with one, as a folder of its results may."""
    return name in shipped_names() or Path(f"inference_{name}.py").is_file()


def _find(text: str) -> tuple[Script, str]:
    name, _, model_id = (text, "", "") if Path(text).is_file() else text.partition("=")
    if not name.endswith(".py") and ("/" in name or path_flag(name or " ").is_dir()) and not _names_a_script(name):
        raise UserError(
            f"{text} names no model script. For a Hub model or a checkpoint, write {shlex.quote(f'vllm={text}')}, "
            "or transformers= in place of vllm= if vLLM cannot run it"
        )
    script = find_script(name)
    if not (model_id := model_id or script.model.model_id or ""):
        raise UserError(f"{name} has no default model. Write {name}=MODEL_ID")
    return script, model_id
