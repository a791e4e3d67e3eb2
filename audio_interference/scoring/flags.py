"""The flags that `evaluate.py` and `influence_rate.py` share."""

from argparse import ArgumentParser
from pathlib import Path

from audio_interference.scoring.grading import SCORERS
from audio_interference.scoring.groups import GROUPINGS
from audio_interference.tasks import Kind
from audio_interference.terminal import path_flag, warn

_KINDS = {"arc_challenge": Kind.ARC, "ai2_arc": Kind.ARC} | {str(kind): kind for kind in Kind}


def add_scoring_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--task_id", help="gsm8k, mmlu or arc, to check the rows against (default: what they show)")
    parser.add_argument("--scs", action="store_true", help="self-consistency: score the vote of each row's samples")
    parser.add_argument(
        "--scoring", choices=SCORERS, default="robust", help="how answers are read (default: %(default)s)"
    )
    parser.add_argument("--json", action="store_true", help="print every figure as one JSON object")
    parser.add_argument("--by", choices=GROUPINGS, help="also give the figures for each subject or MMLU category")
    parser.add_argument("--details", type=path_flag, metavar="PATH", help="write one JSON line a question")


def kind_named(task_id: str | None) -> Kind | None:
    """The kind that a benchmark's name promises. A user's own name promises nothing."""
    if task_id is None:
        return None
    name = task_id.rpartition("/")[2].lower().replace("-", "_")
    kind = _KINDS.get(name.removeprefix("audio_interference_").removeprefix("sample_"))
    if kind is None and "/" not in task_id and not Path(task_id).exists():
        warn(f"--task_id {task_id} is not gsm8k, mmlu or arc, so the rows decide the task")
    return kind
