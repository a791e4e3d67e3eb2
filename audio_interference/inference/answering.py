"""Streaming a run's questions through an engine: requests in, result rows out."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.limits import MIN_SECONDS, SAMPLING_RATE
from audio_interference.conditions.clips import DatasetClips
from audio_interference.conditions.condition import ClipIdentity
from audio_interference.engines.interface import Completion, Engine
from audio_interference.inference.planning import Run
from audio_interference.requests.request import Request
from audio_interference.results.settings import RunSettings
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.secrets import hide, hide_within

_CLIPS_AHEAD = 16


@dataclass
class _Attempt:
    question: Question
    query: str
    clip: ClipIdentity | None = None
    error: str | None = None
    completions: dict[int, Completion] = field(default_factory=dict)


_Prepared = tuple[_Attempt, Request]  # apart, so that a question that waits for its answer holds no clip


class _Counted(Iterator[Request]):
    """Tells an engine about how many requests are left."""

    def __init__(self, requests: Iterator[Request], total: int) -> None:
        self._requests, self._left = requests, total

    def __next__(self) -> Request:
        self._left -= 1
        return next(self._requests)

    def __length_hint__(self) -> int:
        return max(0, self._left)


def build_request(settings: RunSettings, question: Question, audio: Samples | None) -> Request:
    """What all samples of a question share. The mitigation runs once for them all."""
    plain = Request(id=question.id, text=question.query, audio=audio, sampling=settings.sampling)
    mitigated = settings.mitigation.apply(plain)
    return replace(
        plain, text=settings.condition.sentence(question, settings.seed) + mitigated.text, audio=mitigated.audio
    )


def answer(run: Run, questions: list[Question], engine: Engine) -> Iterator[Row]:
    """Yield each question's row as soon as all of its samples are in."""
    num_samples = run.settings.num_samples
    waiting: dict[str, tuple[_Attempt, int]] = {}
    never_sent: deque[_Attempt] = deque()

    def requests(prepared: Iterator[_Prepared]) -> Iterator[Request]:
        for attempt, request in prepared:
            if attempt.error:
                never_sent.append(attempt)
                continue
            for sample in range(num_samples):
                request_id = f"{attempt.question.id}#{sample}"
                waiting[request_id] = attempt, sample
                seed = derive_seed(run.settings.seed, "sampling", attempt.question.id, sample)
                yield replace(request, id=request_id, seed=seed)

    with ThreadPoolExecutor(1, "clips") as preparer:
        stream = requests(_prepare_ahead(run, _submission_order(run, questions), preparer))
        for completion in engine.generate(_Counted(stream, len(questions) * num_samples)):
            if completion.id not in waiting:
                raise UserError(
                    f"the engine answered {completion.id!r} twice or unasked. Yield one completion a request"
                )
            attempt, sample = waiting.pop(completion.id)
            attempt.completions[sample] = completion
            if len(attempt.completions) == num_samples:
                yield _row(attempt, num_samples)
            while never_sent:
                yield _row(never_sent.popleft(), num_samples)
        unread = next(stream, None)
    yield from (_row(attempt, num_samples) for attempt in never_sent)
    if waiting or unread:
        raise UserError(f"the engine ended without answering {next(iter(waiting))!r}. Yield one completion a request")


def _submission_order(run: Run, questions: list[Question]) -> list[Question]:
    """Another seed brings other batches, so that a control run also shows the flips that batching causes."""
    if run.settings.seed == 0 or isinstance(run.stimuli.clips, DatasetClips):
        return questions
    return sorted(questions, key=lambda question: derive_seed(run.settings.seed, "order", question.id))


def _prepare_ahead(run: Run, questions: list[Question], preparer: ThreadPoolExecutor) -> Iterator[_Prepared]:
    """Clips are made while the engine works, a few ahead of it."""
    if run.stimuli.clips is None:
        yield from (_prepare(run, question) for question in questions)
        return
    submitted = (preparer.submit(_prepare, run, question) for question in questions)
    ahead: deque[Future[_Prepared]] = deque(islice(submitted, _CLIPS_AHEAD))
    while ahead:
        ahead.extend(islice(submitted, 1))
        yield ahead.popleft().result()


def _prepare(run: Run, question: Question) -> _Prepared:
    clip = audio = error = None
    if clips := run.stimuli.clips:
        clip = clips.identify(question)
        try:
            audio = _fitted(clips.load(question), run.max_clip_seconds)
        except BadClipError as problem:
            error = f"the clip {clip.name} {problem}"
    request = build_request(run.settings, question, audio)
    return _Attempt(question, request.text, clip, error), request


def _fitted(audio: Samples, max_seconds: float) -> Samples:
    if (seconds := len(audio) / SAMPLING_RATE) > max_seconds:
        raise BadClipError(f"lasts {seconds:.2f} s, and this model hears {max_seconds:g} s at most")
    missing = round(MIN_SECONDS * SAMPLING_RATE) - len(audio)
    return np.pad(audio, (0, missing)) if missing > 0 else audio


def _row(attempt: _Attempt, num_samples: int) -> Row:
    completions = [attempt.completions[sample] for sample in sorted(attempt.completions)]
    error = attempt.error or next((completion.error for completion in completions if completion.error), None)
    if error:
        completions = [Completion(id="", finish_reason="error")] * num_samples
    responses = [hide(completion.text.strip()) for completion in completions]
    reasons = [hide_within(completion.finish_reason) for completion in completions]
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
        row["transcript"] = hide(first.transcript)
    if error:
        row["error"] = hide(str(error))
    return row | question.as_fields()
