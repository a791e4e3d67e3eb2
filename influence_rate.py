r"""Print the share of questions that are right in one run and wrong in the other.

Intervals, tests and the noise floor go to standard error.

python influence_rate.py --input_path outputs/phi4mm/noise_gsm8k.jsonl \
  --target_path outputs/phi4mm/gsm8k.jsonl
"""

import gc
from argparse import Namespace
from pathlib import Path
from typing import Any

from audio_interference.results.reading import read_results
from audio_interference.scoring.cautions import cautions
from audio_interference.scoring.figures import Paired, influence_figures
from audio_interference.scoring.flags import add_scoring_flags, kind_named
from audio_interference.scoring.grading import SCORERS
from audio_interference.scoring.output import add_up, detail, show, write_details
from audio_interference.scoring.pairing import GradedFile, pair
from audio_interference.tasks import Kind
from audio_interference.terminal import Parser, path_flag, run_script, warn


def build_parser() -> Parser:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="the run with audio")
    parser.add_argument("--target_path", type=path_flag, required=True, help="the text-only run")
    parser.add_argument("--control_path", type=path_flag, help="a text-only run with another seed: the noise floor")
    parser.add_argument("--allow_partial", action="store_true", help="score only the questions that the files share")
    add_scoring_flags(parser)
    return parser


def compare(options: Namespace) -> None:
    kind = kind_named(options.task_id)
    paths = [path for path in (options.input_path, options.target_path, options.control_path) if path]
    files = [_grade_file(path, kind, options) for path in paths]
    questions = [
        Paired(*(file.grades[index] for file, index in zip(files, indices, strict=True)))
        for indices in pair(files[0], files[1:], options.allow_partial)
    ]
    if unpaired := sum(len(file.grades) - len(questions) for file in files):
        sizes = ", ".join(f"{len(file.grades)} in {file.path}" for file in files)
        warn(f"only the {len(questions)} shared questions are scored, of {sizes}")
    for caution in cautions(files[0], files[1], files[2] if options.control_path else None):
        warn(caution)
    figures = add_up(questions, influence_figures, options) | {"unpaired": unpaired}
    if options.details:
        write_details(options.details, map(_detail, questions), paths)
    show(figures, f"{figures['influence_rate']:.2%}", options)


def _grade_file(path: Path, kind: Kind | None, options: Namespace) -> GradedFile:
    file = GradedFile(path)
    for row in read_results(path, kind, lists=options.scs):
        file.add(row, SCORERS[options.scoring](row))
    return file


def _detail(question: Paired) -> dict[str, Any]:
    audio, baseline, control = question
    return {
        "id": baseline.id if audio.id is None else audio.id,
        "gold": audio.gold,
        **detail(audio),
        **detail(baseline, "target_"),
        **(detail(control, "control_") if control else {}),
        "flipped": None if question.failed else question.flipped,
    }


if __name__ == "__main__":
    gc.disable()  # grades form no cycles, and scanning them again and again grows faster than the file
    run_script(lambda: compare(build_parser().parse()))
