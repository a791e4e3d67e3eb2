r"""Print the share of questions that are right in one run and wrong in the other.

python influence_rate.py --input_path outputs/phi4mm/noise_gsm8k.jsonl \
  --target_path outputs/phi4mm/gsm8k.jsonl
"""

from argparse import Namespace

from audio_interference.errors import UserError
from audio_interference.results.reading import read_results
from audio_interference.scoring.flags import add_scoring_flags, kind_named
from audio_interference.scoring.grading import SCORERS, grade
from audio_interference.scoring.pairing import GradedFile, identify, pair
from audio_interference.terminal import Parser, path_flag, run_script, warn


def build_parser() -> Parser:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="the run with audio")
    parser.add_argument("--target_path", type=path_flag, required=True, help="the text-only run")
    parser.add_argument("--allow_partial", action="store_true", help="score only the questions that the files share")
    add_scoring_flags(parser)
    return parser


def compare(options: Namespace) -> None:
    kind = kind_named(options.task_id)
    audio, text = GradedFile(options.input_path, [], []), GradedFile(options.target_path, [], [])
    for file in audio, text:
        for row in read_results(file.path, kind, lists=options.scs):
            file.grades.append(grade(row, SCORERS[options.scoring]))
            file.identities.append(identify(row))
    pairs = [(audio.grades[a], text.grades[b]) for a, b in pair(audio, [text], options.allow_partial)]
    flips = [a.correct != b.correct for a, b in pairs if not a.failed and not b.failed]
    if not flips:
        raise UserError("every question has an `error` in one of the files. Repeat their inference commands")
    if failed := len(pairs) - len(flips):
        warn(f"{failed} questions with an `error` are left out")
    print(f"{sum(flips) / len(flips):.2%}")


if __name__ == "__main__":
    run_script(lambda: compare(build_parser().parse()))
