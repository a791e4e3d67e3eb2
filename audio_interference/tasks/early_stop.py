"""The rule that `--early_stop` hands to inference. It reads responses as scoring will, and never sees the key."""

from collections.abc import Sequence
from dataclasses import dataclass

from audio_interference.answers.choices import read_choices
from audio_interference.answers.voting import fewest_more, read_samples
from audio_interference.tasks.question import Question


@dataclass(frozen=True)
class EarlyStop:
    planned: int
    prompts_open_a_thought: bool

    def more(self, question: Question, responses: Sequence[str], truncated: Sequence[bool | None]) -> int:
        """How many further samples to ask for at once. None of them can turn out to be needless."""
        choices = read_choices(question.choices)
        readings = read_samples(question.answer_type, choices, responses, truncated, self.prompts_open_a_thought)
        return fewest_more([answer for answer, _ in readings], self.planned)
