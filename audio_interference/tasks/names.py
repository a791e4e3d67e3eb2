"""The names that benchmarks give their columns, and those that a task file adds."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from audio_interference.tasks.task import Columns

# The first that is there counts. Solutions, explanations and the like are in no list, so they reach no prompt.
USUAL_NAMES = {
    "question": "question problem question_stem question_text instruction prompt query input",
    "passage": "passage context body article paragraph story",
    "choices": "choices options choices_text answer_choices endings question_choices question_options",
    "answer": "answer answer_key answer_number answer_gt official_answer final_answer correct_answer correct_option "
    "correct answer_index answer_idx ground_truth gold label target key",
    "id": "id question_id unique_id record_id",
    "subject": "subject category subdomain topic domain",
    "audio": "audio context audio_path audio_id audio_file audio_filepath file_name filename wav path file clip",
}
ONE_OPTION = re.compile(r"(option|choice|answer|ending|opt|op|ans|sol|)([a-k]|\d\d?)")


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


@dataclass(frozen=True)
class Naming:
    """What a task says of its columns. With the usual names, it shows where a file's table begins."""

    columns: Columns = field(default_factory=Columns)
    header: tuple[str, ...] = ()  # of a spreadsheet that has none

    def position(self, names: Sequence[str], *parts: str) -> int | None:
        """Of the first name that may stand for one of these parts."""
        known = _plain_names(self.columns, parts)
        return next((position for position, name in enumerate(names) if plain_name(name) in known), None)

    def is_for(self, name: str, *parts: str) -> bool:
        return self.position([name], *parts) is not None

    def is_known(self, name: str) -> bool:
        return self.is_for(name, *USUAL_NAMES) or bool(ONE_OPTION.fullmatch(plain_name(name)))

    def is_header(self, names: Sequence[str]) -> bool:
        return None not in (self.position(names, "question", "audio"), self.position(names, "answer", "choices"))


def named_columns(columns: Columns, *parts: str) -> list[str]:
    values = (getattr(columns, part) or () for part in parts)
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


@functools.cache
def _plain_names(columns: Columns, parts: tuple[str, ...]) -> set[str]:
    usual = [name for part in parts for name in USUAL_NAMES[part].split()]
    return set(map(plain_name, usual + named_columns(columns, *parts))) - {""}
