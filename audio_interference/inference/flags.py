"""The flags that every inference script shares, and the values that they become."""

from argparse import Namespace, _ActionsContainer
from dataclasses import replace

from audio_interference.conditions.condition import TEXT_ONLY, Condition
from audio_interference.conditions.materials import Materials
from audio_interference.engines.interface import Backend, Model
from audio_interference.engines.options import backend_options, own_flags
from audio_interference.inference.direct import DIRECT_HELP, asked_directly
from audio_interference.inference.loading import Workers
from audio_interference.inference.mitigating import MITIGATION_HELP, find_mitigation
from audio_interference.requests.mitigations import Mitigation, papers_mitigation
from audio_interference.requests.request import Sampling
from audio_interference.results.settings import TASK_TYPES, TEXT_BENCH, TEXT_BENCH_INTERFERENCE, RunSettings
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.flags import (
    Parser,
    fraction,
    non_negative,
    path_flag,
    positive_int,
    sample_count,
    seed_number,
)
from audio_interference.terminal.messages import warn_once

MOST_RUNS = "what most runs need"
CONDITION_HELP = (
    "silence, noise, noise:duration=10,dbfs=-20, pink, tone, speech, hint, clips:path=FOLDER, a split of a dataset "
    "with audio, a script such as ./hum.py:hz=50, a mixture such as speech+noise, or a placebo: filler, speech_text"
)


def build_parser(model: Model, description: str | None = None) -> Parser:
    parser = Parser(description, usage="%(prog)s --task_id TASK [--task_split AUDIO] --output_path FILE [flags]")
    first = parser.add_argument_group(MOST_RUNS)
    first.add_argument(
        "--task_id",
        metavar="TASK",
        help="gsm8k, mmlu, arc, sample_gsm8k, sample_arc, a Hub dataset, a dataset folder, "
        "a JSONL, JSON, Parquet, CSV, TSV or Excel file, or a task file that ends in .toml",
    )
    first.add_argument("--task_split", metavar="AUDIO", help=f"{CONDITION_HELP}. Without it, the run is text only")
    first.add_argument("--output_path", type=path_flag, metavar="FILE", help="the JSONL file to write")
    first.add_argument(
        "--model_id",
        default=model.model_id,
        required=model.model_id is None,
        help="a Hub id, ID@REVISION or a local folder" + (" (default: %(default)s)" if model.model_id else ""),
    )
    add_limit_flag(first)

    asking = parser.add_argument_group("how the questions are asked")
    asking.add_argument(
        "--task_type",
        choices=TASK_TYPES,
        help="without or with audio (default: with audio if --task_split is given)",
    )
    asking.add_argument("--direct", action="store_true", help=DIRECT_HELP)
    asking.add_argument("--show_prompt", action="store_true", help="print the first prompt instead, loading no weights")

    fixes = parser.add_argument_group("fixes")
    fixes.add_argument("--mitigation", metavar="FIX", help=MITIGATION_HELP)
    fixes.add_argument("--mitigate_prompt", action="store_true", help="short for --mitigation prompt")
    fixes.add_argument(
        "--listening", metavar="TASK", help="in place of --task_id: a task whose own clips are needed, or spoken:TASK"
    )

    decoding = parser.add_argument_group("decoding")
    usual = model.sampling
    decoding.add_argument("--temperature", type=non_negative, help=f"0 is greedy (default: {usual.temperature})")
    decoding.add_argument("--top_p", type=fraction, help=f"nucleus sampling's share (default: {usual.top_p})")
    cap = usual.max_tokens or "no cap"
    decoding.add_argument("--max_tokens", type=positive_int, help=f"new tokens at most (default: {cap})")
    decoding.add_argument("--num_samples", type=sample_count, default=1, help="responses a question, for --scs")
    add_sample_flags(decoding)
    add_shared_flags(parser, "replace the results at --output_path")
    refuse_taken_flags(parser, model.backend)
    model.backend.add_flags(parser)
    return parser


def add_limit_flag(group: _ActionsContainer) -> None:
    group.add_argument("--limit", type=positive_int, metavar="N", help="N questions, spread over the whole set")


def add_sample_flags(group: _ActionsContainer) -> None:
    group.add_argument(
        "--repeats",
        type=sample_count,
        default=1,
        metavar="K",
        help="where the model samples, ask each question K times and grade each answer alone; 4 is usually enough",
    )
    group.add_argument("--early_stop", action="store_true", help="end a vote once its winner cannot change")
    group.add_argument("--seed", type=seed_number, default=0, help="for sampling and clips (default: 0)")


def refuse_taken_flags(parser: Parser, backend: Backend) -> None:
    if taken := sorted(parser.flags() & own_flags(backend).flags()):
        parser.error(f"the backend {type(backend).__name__} adds {taken[0]}, which is one of our flags. Rename yours")


def add_shared_flags(parser: Parser, overwrite_help: str) -> None:
    """The last groups, of a sweep too."""
    refused = parser.add_argument_group("when a run is refused")
    refused.add_argument("--overwrite", action="store_true", help=overwrite_help)
    refused.add_argument("--ignore_edits", action="store_true", help="go on, though the model's code was edited")
    refused.add_argument("--skip_bad_clips", action="store_true", help="go on without clips that cannot be read")
    many = parser.add_argument_group("many GPUs")
    many.add_argument("--workers", type=positive_int, metavar="N", help="run N engines on Ray, each with its own GPUs")
    many.add_argument("--ray_address", metavar="HOST:PORT", help="join this Ray cluster instead of starting one")


def read_settings(options: Namespace, model: Model, materials: Materials) -> RunSettings:
    mitigation = _read_mitigation(options)
    own = backend_options(model.backend, options.model_id, options)
    model = asked_directly(model) if options.direct else model
    sampling = choose_sampling(model, own, mitigation, options.temperature, options.top_p, options.max_tokens)
    if options.repeats > 1 and mitigation.votes > 1:
        raise UserError("--repeats grades samples alone, and --num_samples makes them vote. Drop one of the two")
    if options.early_stop and mitigation.votes == 1:
        raise UserError("--early_stop ends a vote, and this run has none. Add --num_samples 8, or drop it")
    if options.repeats * mitigation.votes > 1 and sampling.temperature == 0:
        flag = "--repeats" if options.repeats > 1 else "--num_samples"
        raise UserError(f"at temperature 0, every one of {flag} is the same. Add --temperature 0.5")
    task, condition = _read_listening(options, materials) if options.listening else _read_task(options, materials)
    return RunSettings(
        task=task,
        condition=condition,
        mitigation=mitigation,
        sampling=sampling,
        seed=options.seed,
        limit=options.limit,
        repeats=options.repeats,
        early_stop=options.early_stop,
        direct=options.direct,
    )


def choose_sampling(
    model: Model,
    options: Namespace,
    mitigation: Mitigation,
    temperature: float | None,
    top_p: float | None,
    max_tokens: int | None,
) -> Sampling:
    """The flags that were given come first, then the mitigation's temperature, then the model's own values."""
    usual, given = model.sampling, {"temperature": temperature, "top_p": top_p}
    if temperature is None:
        temperature = usual.temperature if mitigation.temperature is None else mitigation.temperature
    wanted = Sampling(
        temperature=float(temperature), top_p=float(top_p or usual.top_p), max_tokens=max_tokens or usual.max_tokens
    )
    actual = model.backend.actual_sampling(wanted, options)
    for name, value in given.items():
        if value not in (None, used := getattr(actual, name)):
            warn_once(f"--{name} has no effect on {options.model_id}, which runs and is recorded at {name} {used:g}")
    return actual


def _read_mitigation(options: Namespace) -> Mitigation:
    if options.mitigation is None:
        return papers_mitigation(options.mitigate_prompt, options.num_samples)
    if options.mitigate_prompt:
        raise UserError("--mitigate_prompt is short for --mitigation prompt, and a run takes one. Drop it")
    mitigation = find_mitigation(options.mitigation)
    return replace(mitigation, votes=options.num_samples) if options.num_samples > 1 else mitigation


def _read_task(options: Namespace, materials: Materials) -> tuple[Task, Condition]:
    task = materials.task(options.task_id or "")
    with_audio = options.task_type == TEXT_BENCH_INTERFERENCE if options.task_type else options.task_split is not None
    if with_audio and not options.task_split:
        raise UserError(
            f"{TEXT_BENCH_INTERFERENCE} needs --task_split: silence, noise, clips:path=FOLDER or a dataset's split"
        )
    return materials.choose(task, options.task_split, with_audio)


def _read_listening(options: Namespace, materials: Materials) -> tuple[Task, Condition]:
    if options.task_split:
        raise UserError("a listening task brings its own audio. Drop --task_split, or name the split in a task file")
    task, condition = materials.listening(options.listening)
    return task, TEXT_ONLY if options.task_type == TEXT_BENCH else condition


def read_workers(options: Namespace) -> Workers | None:
    return Workers(options.workers, options.ray_address) if options.workers or options.ray_address else None
