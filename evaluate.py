"""Print a result file's accuracy.

python evaluate.py --input_path outputs/qwen25omni/silence_gsm8k.jsonl
"""

from argparse import Namespace

from audio_interference.errors import UserError
from audio_interference.results.reading import read_results
from audio_interference.scoring.flags import add_scoring_flags, kind_named
from audio_interference.scoring.grading import SCORERS, grade
from audio_interference.terminal import Parser, path_flag, run_script, warn


def build_parser() -> Parser:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="a result file")
    add_scoring_flags(parser)
    return parser


def evaluate(options: Namespace) -> None:
    rows = read_results(options.input_path, kind_named(options.task_id), lists=options.scs)
    grades = [grade(row, SCORERS[options.scoring]) for row in rows]
    marks = [graded.correct for graded in grades if not graded.failed]
    if not marks:
        raise UserError(f"every row of {options.input_path} has an `error`. Repeat its inference command")
    if failed := len(grades) - len(marks):
        warn(f"{failed} rows with an `error` are left out")
    print(f"Accuracy: {sum(marks) / len(marks):.2%} ({sum(marks)}/{len(marks)})")


if __name__ == "__main__":
    run_script(lambda: evaluate(build_parser().parse()))
