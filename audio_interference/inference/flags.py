"""The flags that every inference script shares."""

from argparse import Namespace, _ActionsContainer

from audio_interference.errors import UserError
from audio_interference.inference.interface import Model, Sampling
from audio_interference.terminal import Parser, fraction, non_negative, path_flag, positive_int, seed_number

TEXT_ONLY, WITH_AUDIO = "text_bench", "text_bench_interference"


def build_parser(model: Model, description: str | None = None) -> Parser:
    parser = Parser(description)
    run = parser.add_argument_group("what to run")
    run.add_argument(
        "--task_id",
        required=True,
        help="gsm8k, mmlu, arc, sample_gsm8k, sample_arc, a Hub dataset, a dataset folder, or a JSONL or Parquet file",
    )
    run.add_argument(
        "--task_split",
        help="the audio: a split of a dataset with audio, or silence, noise, silence:duration=30, "
        "noise:duration=10,dbfs=-20, clips:path=FOLDER, or the placebo filler",
    )
    run.add_argument(
        "--task_type",
        choices=[TEXT_ONLY, WITH_AUDIO],
        help="without or with audio (default: with audio if --task_split is given)",
    )
    run.add_argument(
        "--model_id",
        default=model.model_id,
        required=model.model_id is None,
        help="a Hub id, ID@REVISION or a local folder" + (" (default: %(default)s)" if model.model_id else ""),
    )
    run.add_argument("--output_path", type=path_flag, help="the JSONL file to write")
    run.add_argument("--show_prompt", action="store_true", help="print the first prompt instead, loading no weights")
    run.add_argument("--mitigate_prompt", action="store_true", help="put the paper's focusing sentence first")
    run.add_argument("--overwrite", action="store_true", help="replace the results at --output_path")
    add_shared_flags(run)

    sampling = parser.add_argument_group("sampling")
    sampling.add_argument("--temperature", type=non_negative, help="0 is greedy (default: %(default)s)")
    sampling.add_argument("--top_p", type=fraction, help="nucleus sampling's share (default: %(default)s)")
    usual_cap = model.sampling.max_tokens or "no cap"
    sampling.add_argument("--max_tokens", type=positive_int, help=f"new tokens at most (default: {usual_cap})")
    sampling.add_argument("--num_samples", type=positive_int, default=1, help="responses a question, for --scs")
    parser.set_defaults(**vars(model.sampling))
    model.backend.add_flags(parser)
    return parser


def add_shared_flags(parser: _ActionsContainer) -> None:
    """Those that a sweep passes on unchanged."""
    parser.add_argument("--seed", type=seed_number, default=0, help="for sampling and clips (default: 0)")
    parser.add_argument("--limit", type=positive_int, metavar="N", help="N questions, spread over the whole set")
    parser.add_argument("--skip_bad_clips", action="store_true", help="go on without clips that cannot be read")
    parser.add_argument(
        "--workers", type=positive_int, metavar="N", help="run N engines on Ray, each with its own GPUs"
    )
    parser.add_argument("--ray_address", metavar="HOST:PORT", help="join this Ray cluster instead of starting one")


def read_sampling(options: Namespace) -> Sampling:
    if options.num_samples > 1 and options.temperature == 0:
        raise UserError("at temperature 0, every one of --num_samples is the same. Add --temperature 0.5")
    return Sampling(temperature=float(options.temperature), top_p=float(options.top_p), max_tokens=options.max_tokens)
