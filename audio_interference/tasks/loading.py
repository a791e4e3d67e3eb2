"""Loading a task: which split to read, and what to tell a user whose rows cannot be read."""

from audio_interference.tasks.columns import UnknownLayoutError
from audio_interference.tasks.keys import AmbiguousKeysError
from audio_interference.tasks.names import Naming
from audio_interference.tasks.question import Question
from audio_interference.tasks.rows import QuestionSet, Rows
from audio_interference.tasks.sources import Source
from audio_interference.tasks.spreadsheets import MissingHeaderError
from audio_interference.tasks.tables import is_spreadsheet, read_text
from audio_interference.tasks.task import Task
from audio_interference.tasks.task_file import (
    columns_to_fill_in,
    header_to_fill_in,
    keys_to_fill_in,
    refusal_with_task_file,
)
from audio_interference.terminal.errors import UserError

_USUAL_SPLITS = {"train", "validation", "valid", "dev", "test"}


def load_questions(task: Task, source: Source) -> QuestionSet:
    """Read a split's text. No audio is decoded."""
    split = task.split or _default_split(task, source)
    files = source.files(split)
    try:
        table = Rows(task, source, split, {file: read_text(file, Naming(task.columns, task.header)) for file in files})
        if not task.split and split != "test" and len(source.splits) > 1 and not table.has_audio:
            raise _no_test_split(task, source)  # its splits are not conditions after all
        return table.read()
    except UnknownLayoutError as error:
        advice = "Add a missing header, or name" if is_spreadsheet(files[0]) and not task.header else "Name"
        problem, setting = f"{source.name}: {error}. {advice} the columns", columns_to_fill_in(error.found, error.names)
    except MissingHeaderError as error:
        problem, setting = str(error), header_to_fill_in(error.width)
    except AmbiguousKeysError as error:
        problem, setting = str(error), keys_to_fill_in(error.ways)
    raise refusal_with_task_file(problem, task, source, split, setting)


def _default_split(task: Task, source: Source) -> str:
    """The split that holds the test questions, when none is named."""
    if "test" in source.splits:
        return "test"
    # Splits named after audio conditions share their questions, and silence is the smallest download.
    conditions = [split for split in source.splits if split not in _USUAL_SPLITS]
    if len(source.splits) > 1 and not conditions:
        raise _no_test_split(task, source)
    return "silence" if "silence" in conditions else (conditions or list(source.splits))[0]


def _no_test_split(task: Task, source: Source) -> UserError:
    problem = (
        f"{source.name} has no test split, only {', '.join(source.splits)}. Give one of its files, or name a split"
    )
    likeliest = "validation" if "validation" in source.splits else next(iter(source.splits))
    return refusal_with_task_file(problem, task, source, likeliest)


def spread_subset(questions: list[Question], limit: int | None) -> list[Question]:
    """Evenly spaced rows: MMLU is sorted by subject, so its first rows are no sample of it."""
    if limit is None or limit >= len(questions):
        return questions
    return [questions[(2 * step + 1) * len(questions) // (2 * limit)] for step in range(limit)]
