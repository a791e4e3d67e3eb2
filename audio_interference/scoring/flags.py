"""The flags that `evaluate.py` and `influence_rate.py` share, and the value that they become."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path

from audio_interference.answers.types import AnswerType
from audio_interference.scoring.grading import SCORERS
from audio_interference.scoring.groups import GROUPINGS
from audio_interference.tasks.benchmarks import benchmark_named
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.messages import warn


@dataclass(frozen=True, kw_only=True)
class Scoring:
    rules: str  # a key of SCORERS
    expected: AnswerType | None  # of every row
    vote: bool
    per_sample: bool
    allow_partial: bool
    grouping: str | None
    as_json: bool
    details: Path | None


def add_scoring_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--task_id", help="gsm8k, mmlu or arc, to check the rows against (default: what they show)")
    samples = parser.add_mutually_exclusive_group()
    samples.add_argument("--scs", action="store_true", help="self-consistency: score the vote of each row's samples")
    samples.add_argument("--per_sample", action="store_true", help="grade each of a row's samples alone")
    parser.add_argument(
        "--scoring", choices=SCORERS, default="robust", help="how answers are read (default: %(default)s)"
    )
    parser.add_argument(
        "--allow_partial", action="store_true", help="score a file that lacks rows, or the questions that files share"
    )
    parser.add_argument("--json", action="store_true", help="print every result as one JSON object")
    parser.add_argument("--by", choices=GROUPINGS, help="also give the results for each subject or MMLU category")
    parser.add_argument("--details", type=path_flag, metavar="PATH", help="write one JSON line a question")


def read_scoring(options: Namespace) -> Scoring:
    return Scoring(
        rules=options.scoring,
        expected=None if options.task_id is None else _answer_type_promised_by(options.task_id),
        vote=options.scs,
        per_sample=options.per_sample,
        allow_partial=options.allow_partial,
        grouping=options.by,
        as_json=options.json,
        details=options.details,
    )


def _answer_type_promised_by(task_id: str) -> AnswerType | None:
    """A user's own name promises nothing."""
    if benchmark := benchmark_named(task_id):
        return benchmark.answer_type
    if "/" not in task_id and not Path(task_id).exists():
        warn(f"--task_id {task_id} is not gsm8k, mmlu or arc, so the rows decide the task")
    return None
