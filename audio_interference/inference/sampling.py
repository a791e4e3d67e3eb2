"""The samples of a run's questions: which to ask for next, and when a question has enough."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from audio_interference.engines.interface import Completion
from audio_interference.inference.direct import as_direct_answer, letters_of
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import Asked
from audio_interference.requests.request import Request
from audio_interference.results.endings import is_broken
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.secrets import hide

Prepared = tuple[Asked, Request | None]  # without a request where the question has failed already, or has its answer


@dataclass
class Attempt:
    asked: Asked
    request: Request | None = None  # kept only while more samples may be needed, since it holds the clip
    wanted: int = 0
    received: dict[int, Completion] = field(default_factory=dict)

    @property
    def completions(self) -> list[Completion]:
        return [self.received[sample] for sample in sorted(self.received)]


class SampleQueue(Iterator[Request]):
    """What an engine draws its requests from. Under an early stop, an answer can add to it after it has run dry."""

    def __init__(self, run: Run, prepared: Iterator[Prepared], question_count: int) -> None:
        self._run, self._prepared, self._questions_left = run, prepared, question_count
        self._due: deque[tuple[Request, Attempt, int]] = deque()
        self._sent: dict[str, tuple[Attempt, int]] = {}
        self.complete: deque[Attempt] = deque()

    def __next__(self) -> Request:
        while not self._due:
            self._take(next(self._prepared))
        request, attempt, sample = self._due.popleft()
        self._sent[request.id] = attempt, sample
        return request

    def before_any_request(self) -> Iterator[Attempt]:
        """The first questions, as far as they need no engine."""
        while not self._due and (prepared := next(self._prepared, None)):
            self._take(prepared)
            if self.complete:
                yield self.complete.popleft()

    @property
    def has_requests(self) -> bool:
        return bool(self._due)

    def _take(self, prepared: Prepared) -> None:
        self._questions_left -= 1
        self._advance(Attempt(*prepared))

    def __length_hint__(self) -> int:
        return len(self._due) + self._questions_left * self._run.settings.num_samples

    def receive(self, completion: Completion) -> None:
        if completion.id not in self._sent:
            raise UserError(f"the engine answered {completion.id!r} twice or unasked. Yield one completion a request")
        attempt, sample = self._sent.pop(completion.id)
        if is_broken(reason := completion.finish_reason) and not completion.error:
            completion = replace(completion, error=f"the reply broke off (its finish_reason is {reason})")
        if self._run.settings.direct:
            completion = as_direct_answer(completion, letters_of(attempt.asked.question.choices))
        attempt.received[sample] = completion
        if len(attempt.received) == attempt.wanted:
            self._advance(attempt)

    def needs_another_call(self, answers_in_last: int) -> bool:
        """Once an engine has ended. One that read all its requests first has not seen those that answers added."""
        if self._run.early_stop and answers_in_last and self._due and not self._sent:
            return True
        next(self, None)
        if self._sent:
            missed = next(iter(self._sent))
            raise UserError(f"the engine ended without answering {missed!r}. Yield one completion a request")
        return False

    def _advance(self, attempt: Attempt) -> None:
        if not (request := attempt.request) or not (more := self._more(attempt)):
            self.complete.append(attempt)
            return
        question_id, first = attempt.asked.question.id, attempt.wanted
        attempt.wanted += more
        if attempt.wanted == self._run.settings.num_samples:
            attempt.request = None
        for sample in range(first, attempt.wanted):
            seed = derive_seed(self._run.settings.seed, "sampling", question_id, sample)
            self._due.append((replace(request, id=f"{question_id}#{sample}", seed=seed), attempt, sample))

    def _more(self, attempt: Attempt) -> int:
        if not (rule := self._run.early_stop):
            return self._run.settings.num_samples
        completions = attempt.completions
        if any(each.error for each in completions):
            return 0
        cut = [each.finish_reason == "length" if each.finish_reason is not None else None for each in completions]
        return rule.more(attempt.asked.question, [hide(each.text.strip()) for each in completions], cut)
