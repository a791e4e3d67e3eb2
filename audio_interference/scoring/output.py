"""What the two scoring scripts print and write."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from audio_interference import jsonl
from audio_interference.errors import UserError
from audio_interference.files import replacing
from audio_interference.scoring import display
from audio_interference.scoring.figures import Figures
from audio_interference.scoring.grading import Grade
from audio_interference.scoring.groups import group_by
from audio_interference.terminal import say, warn


def add_up(questions: Sequence[Any], figures_of: Callable[[Sequence[Any]], Figures], options: Namespace) -> Figures:
    """The figures of grades or of paired grades. A failed request is neither a wrong answer nor a flip."""
    scored = [question for question in questions if not question.failed]
    if not scored:
        raise UserError("every question has an `error`, so none can be scored. Repeat the inference command")
    if errors := len(questions) - len(scored):
        warn(f"{errors} of {len(questions)} questions have an `error` and are left out. Repeating the run retries them")
    figures = figures_of(scored) | {"errors": errors, "scoring": options.scoring}
    if options.by:
        figures[f"by_{options.by}"] = {name: figures_of(group) for name, group in group_by(scored, options.by).items()}
    return figures


def show(figures: Figures, headline: str, options: Namespace) -> None:
    say(display.summary(figures))
    if options.by:
        say("\n" + display.breakdown(options.by, figures[f"by_{options.by}"]))
    print(json.dumps(figures) if options.json else headline)


def detail(graded: Grade, prefix: str = "") -> dict[str, Any]:
    correct = None if graded.failed else graded.correct
    rule = "error" if graded.failed else graded.rule
    side = {"line": graded.line, "extracted": graded.extracted, "correct": correct, "rule": rule}
    return {prefix + key: value for key, value in side.items()}


def write_details(path: Path, lines: Iterable[dict[str, Any]], inputs: Iterable[Path]) -> None:
    if path.is_file() and (any(map(path.samefile, inputs)) or _holds_results(path)):
        raise UserError(f"--details would replace the results in {path}. Choose another path")
    path.parent.mkdir(parents=True, exist_ok=True)
    stream = path.is_symlink() or (path.exists() and not path.is_file())  # such as /dev/stdout
    with path.open("wb") if stream else replacing(path) as file:
        file.writelines(json.dumps(line).encode() + b"\n" for line in lines)


def _holds_results(path: Path) -> bool:
    try:
        _, row = next(jsonl.read_rows(path))
    except UserError:
        return False
    return bool(row.keys() & {"response", "question", "format_version"})
