"""Streaming a run's questions through an engine: requests in, result rows out."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from audio_interference.audio.clips import ClipIdentity, DatasetClips
from audio_interference.audio.conditions import MIN_SECONDS
from audio_interference.audio.decoding import SAMPLING_RATE, BadClipError, Samples
from audio_interference.errors import UserError
from audio_interference.inference.interface import Completion, Engine, Request
from audio_interference.inference.planning import Run
from audio_interference.jsonl import Row
from audio_interference.questions.loading import Question
from audio_interference.seeds import derive_seed

_CLIPS_AHEAD = 16


@dataclass
class _Attempt:
    question: Question
    query: str
    clip: ClipIdentity | None = None
    error: str | None = None
    completions: dict[int, Completion] = field(default_factory=dict)


class _Counted(Iterator[Request]):
    """Tells an engine about how many requests are left."""

    def __init__(self, requests: Iterator[Request], total: int) -> None:
        self._requests, self._left = requests, total

    def __next__(self) -> Request:
        self._left -= 1
        return next(self._requests)

    def __length_hint__(self) -> int:
        return max(0, self._left)


def answer(run: Run, questions: list[Question], engine: Engine) -> Iterator[Row]:
    """Yield each question's row as soon as all of its samples are in."""
    waiting: dict[str, tuple[_Attempt, int]] = {}
    never_sent: deque[_Attempt] = deque()

    def requests(prepared: Iterator[tuple[_Attempt, Samples | None]]) -> Iterator[Request]:
        for attempt, audio in prepared:
            if attempt.error:
                never_sent.append(attempt)
                continue
            for sample in range(run.num_samples):
                request_id = f"{attempt.question.id}#{sample}"
                waiting[request_id] = attempt, sample
                seed = derive_seed(run.seed, "sampling", attempt.question.id, sample)
                yield Request(id=request_id, text=attempt.query, audio=audio, sampling=run.sampling, seed=seed)

    with ThreadPoolExecutor(1, "clips") as preparer:
        stream = requests(_prepare_ahead(run, _submission_order(run, questions), preparer))
        for completion in engine.generate(_Counted(stream, len(questions) * run.num_samples)):
            if completion.id not in waiting:
                raise UserError(
                    f"the engine answered {completion.id!r} twice or unasked. Yield one completion a request"
                )
            attempt, sample = waiting.pop(completion.id)
            attempt.completions[sample] = completion
            if len(attempt.completions) == run.num_samples:
                yield _row(attempt, run.num_samples)
            while never_sent:
                yield _row(never_sent.popleft(), run.num_samples)
        unread = next(stream, None)
    yield from (_row(attempt, run.num_samples) for attempt in never_sent)
    if waiting or unread:
        raise UserError(f"the engine ended without answering {next(iter(waiting))!r}. Yield one completion a request")


def _submission_order(run: Run, questions: list[Question]) -> list[Question]:
    """Another seed brings other batches, so that a control run also shows the flips that batching causes."""
    if run.seed == 0 or isinstance(run.stimuli.clips, DatasetClips):
        return questions
    return sorted(questions, key=lambda question: derive_seed(run.seed, "order", question.id))


def _prepare_ahead(
    run: Run, questions: list[Question], preparer: ThreadPoolExecutor
) -> Iterator[tuple[_Attempt, Samples | None]]:
    """Clips are made while the engine works, a few ahead of it."""
    if run.stimuli.clips is None:
        yield from (_prepare(run, question) for question in questions)
        return
    submitted = (preparer.submit(_prepare, run, question) for question in questions)
    ahead: deque[Future[tuple[_Attempt, Samples | None]]] = deque(islice(submitted, _CLIPS_AHEAD))
    while ahead:
        ahead.extend(islice(submitted, 1))
        yield ahead.popleft().result()


def _prepare(run: Run, question: Question) -> tuple[_Attempt, Samples | None]:
    attempt = _Attempt(question, run.preamble + question.query)
    if run.stimuli.clips is None:
        return attempt, None
    attempt.clip = run.stimuli.clips.identify(question)
    try:
        audio = run.stimuli.clips.load(question)
        if (seconds := len(audio) / SAMPLING_RATE) > run.max_clip_seconds:
            raise BadClipError(f"lasts {seconds:.2f} s, and this model hears {run.max_clip_seconds:g} s at most")
    except BadClipError as error:
        attempt.error = f"the clip {attempt.clip.name} {error}"
        return attempt, None
    missing = round(MIN_SECONDS * SAMPLING_RATE) - len(audio)
    return attempt, np.pad(audio, (0, missing)) if missing > 0 else audio


def _row(attempt: _Attempt, num_samples: int) -> Row:
    completions = [attempt.completions[sample] for sample in sorted(attempt.completions)]
    error = attempt.error or next((completion.error for completion in completions if completion.error), None)
    if error:
        completions = [Completion(id="", finish_reason="error")] * num_samples
    responses = [completion.text.strip() for completion in completions]
    reasons = [completion.finish_reason for completion in completions]
    counts = [completion.completion_tokens for completion in completions]
    question, first = attempt.question, completions[0]
    row: Row = {
        "id": question.id,
        "subject": question.subject,
        "task": question.task,
        "prompt": question.prompt,
        "query": attempt.query,
        "choices": question.choices,
        "response": responses if num_samples > 1 else responses[0],
        "answer": question.answer,
        "clip": attempt.clip and attempt.clip.name,
        "clip_fingerprint": attempt.clip and attempt.clip.fingerprint,
        "finish_reason": reasons if num_samples > 1 else reasons[0],
        "prompt_tokens": None if first.prompt_tokens is None else int(first.prompt_tokens),
        "completion_tokens": None if None in counts else int(sum(count or 0 for count in counts)),
    }
    if first.transcript is not None:
        row["transcript"] = first.transcript
    if error:
        row["error"] = error
    return row
