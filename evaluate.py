"""Print a result file's accuracy. Its interval and the other results go to standard error.

python evaluate.py --input_path outputs/qwen25omni/silence_gsm8k.jsonl
"""

import gc
from pathlib import Path

from audio_interference.comparing.cautions import check_whole, describe_named_file
from audio_interference.provenance.doubts import mixtures
from audio_interference.reporting.details import grade_details, write_details
from audio_interference.reporting.run_summary import show
from audio_interference.scoring.accuracy import Accuracy, errors_caution
from audio_interference.scoring.files import graded_rows
from audio_interference.scoring.flags import Scoring, add_scoring_flags, read_scoring
from audio_interference.scoring.grading import refuse_repeated_ids, unsettled_caution, without_failures
from audio_interference.scoring.groups import group_by
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, path_flag
from audio_interference.terminal.messages import warn


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="a result file")
    add_scoring_flags(parser)
    options = parser.parse()
    evaluate(options.input_path, read_scoring(options))


def evaluate(path: Path, scoring: Scoring) -> None:
    grades = [graded for _, graded in graded_rows(path, scoring)]
    refuse_repeated_ids(path, grades)
    description = describe_named_file(path)
    cautions = check_whole(description, len(grades), scoring.allow_partial)
    if scoring.vote and all(graded.samples <= 1 for graded in grades):
        warn(f"{path} has one response a question, so --scs has nothing to vote on")
    answered = without_failures(grades)
    accuracy = Accuracy.of_all(grades)
    groups = {name: Accuracy.of_all(group) for name, group in group_by(grades, scoring.grouping).items()}
    if scoring.details:
        write_details(scoring.details, map(grade_details, grades))
    headline = f"Accuracy: {accuracy.rate.value:.2%} ({accuracy.correct}/{accuracy.total})"
    cautions += mixtures([description])
    if errors := len(grades) - len(answered):
        cautions.append(errors_caution(errors, len(grades)))
    cautions += filter(None, [accuracy.caution(), unsettled_caution(answered)])
    show(accuracy, groups, errors, cautions, headline, scoring)


if __name__ == "__main__":
    gc.disable()  # grades form no cycles, and scanning them again and again grows faster than the file
    run_script(main)
