r"""Print the share of questions that are right in one run and wrong in the other.

Intervals, tests and the noise floor go to standard error.

python influence_rate.py --input_path outputs/phi4mm/noise_gsm8k.jsonl \
  --target_path outputs/phi4mm/gsm8k.jsonl
"""

import gc
from pathlib import Path

from audio_interference.comparing.cautions import cautions, check_whole, describe_named_file, refuse_other_models
from audio_interference.comparing.comparability import replays
from audio_interference.comparing.comparison import Comparison, compare_runs
from audio_interference.comparing.pairing import GradedRun
from audio_interference.reporting.details import paired_details, write_details
from audio_interference.reporting.run_summary import show
from audio_interference.scoring.accuracy import errors_caution
from audio_interference.scoring.files import graded_rows
from audio_interference.scoring.flags import Scoring, add_scoring_flags, read_scoring
from audio_interference.scoring.groups import group_by
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, path_flag
from audio_interference.terminal.messages import warn


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--input_path", type=path_flag, required=True, help="the run with audio")
    parser.add_argument("--target_path", type=path_flag, required=True, help="the text-only run")
    parser.add_argument("--control_path", type=path_flag, help="a text-only run with another seed: the noise floor")
    parser.add_argument("--allow_other_model", action="store_true", help="compare runs of different models")
    add_scoring_flags(parser)
    options = parser.parse()
    scoring = read_scoring(options)
    run, baseline = _grade_file(options.input_path, scoring), _grade_file(options.target_path, scoring)
    control = _grade_file(options.control_path, scoring) if options.control_path else None
    if not options.allow_other_model:
        refuse_other_models([each.description for each in (run, baseline, control) if each])
    compare(run, baseline, control, scoring)


def _grade_file(path: Path, scoring: Scoring) -> GradedRun:
    run = GradedRun(describe_named_file(path))
    for row, graded in graded_rows(path, scoring):
        run.add(row, graded)
    return run


def compare(run: GradedRun, baseline: GradedRun, control: GradedRun | None, scoring: Scoring) -> None:
    runs = [each for each in (run, baseline, control) if each]
    found = []
    for each in runs:
        found += check_whole(each.description, len(each.grades), scoring.allow_partial)
    is_replay = control and replays(control.description, run.description, baseline.description)
    compared = compare_runs(run, baseline, None if is_replay else control, scoring.allow_partial)
    if scoring.per_sample and not compared.comparison.disturbance:
        single = run if compared.comparison.accuracy.samples == 1 else baseline
        raise UserError(
            f"{single.path} has one response a question, and --per_sample needs two or more in both runs. "
            "Drop the flag, or make the runs with --repeats 4"
        )
    if compared.unpaired:
        sizes = ", ".join(f"{len(each.grades)} in {each.path}" for each in runs)
        warn(f"only the {len(compared.questions)} shared questions are scored, of {sizes}")
    found += cautions(
        run.description, baseline.description, control.description if control else None, scoring.per_sample
    )
    found += compared.cautions()
    if compared.errors and not compared.one_sided_failures():
        found.append(errors_caution(compared.errors, len(compared.questions)))
    groups = {name: Comparison.of(group) for name, group in group_by(compared.questions, scoring.grouping).items()}
    if scoring.details:
        write_details(scoring.details, map(paired_details, compared.questions))
    headline = f"{compared.comparison.influence_rate.value:.2%}"
    show(
        compared.comparison,
        groups,
        compared.errors,
        list(dict.fromkeys(found)),
        headline,
        scoring,
        unpaired=compared.unpaired,
    )


if __name__ == "__main__":
    gc.disable()  # grades form no cycles, and scanning them again and again grows faster than the file
    run_script(main)
