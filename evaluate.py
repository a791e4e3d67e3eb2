"""Print a result file's accuracy. Its interval and the other figures go to standard error.

python evaluate.py --input_path outputs/qwen25omni/silence_gsm8k.jsonl
"""

import gc
from argparse import Namespace

from audio_interference.results.reading import read_results
from audio_interference.scoring.figures import accuracy_figures
from audio_interference.scoring.flags import add_scoring_flags, kind_named
from audio_interference.scoring.grading import SCORERS, grade
from audio_interference.scoring.output import add_up, detail, show, write_details
from audio_interference.terminal import Parser, path_flag, run_script, warn


def build_parser() -> Parser:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="a result file")
    add_scoring_flags(parser)
    return parser


def evaluate(options: Namespace) -> None:
    rows = read_results(options.input_path, kind_named(options.task_id), lists=options.scs)
    grades = [grade(row, SCORERS[options.scoring](row)) for row in rows]
    if options.scs and all(graded.samples <= 1 for graded in grades):
        warn(f"{options.input_path} has one response a question, so --scs has nothing to vote on")
    ids = [graded.id for graded in grades if graded.id is not None]
    if repeats := len(ids) - len(set(ids)):
        warn(f"{repeats} rows of {options.input_path} repeat an earlier id, and each of them counts")
    figures = add_up(grades, accuracy_figures, options)
    if options.details:
        lines = ({"id": graded.id, "gold": graded.gold, **detail(graded)} for graded in grades)
        write_details(options.details, lines, [options.input_path])
    show(figures, "Accuracy: {accuracy:.2%} ({correct}/{total})".format(**figures), options)


if __name__ == "__main__":
    gc.disable()  # grades form no cycles, and scanning them again and again grows faster than the file
    run_script(lambda: evaluate(build_parser().parse()))
