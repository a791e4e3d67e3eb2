"""Streaming a run's questions through an engine: requests in, result rows out."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

from audio_interference.conditions.clips import DatasetClips
from audio_interference.engines.interface import Completion, Engine
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import prepare
from audio_interference.inference.reusing import EarlierAnswers
from audio_interference.inference.sampling import Attempt, Prepared, SampleQueue
from audio_interference.results.endings import is_broken
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.processes import usable_cores
from audio_interference.terminal.secrets import hide, hide_within

_CLIPS_AHEAD = 16
_QUESTIONS_A_PROCESS = 500  # fewer do not repay the start of another process of a mitigation
_TRIES = 3  # of a question whose reply the engine broke off


def answer(run: Run, questions: list[Question], engine: Engine, earlier: EarlierAnswers) -> Iterator[Row]:
    """Yield each question's row as soon as all of its samples are in."""
    if process := process_of(run.settings.mitigation):
        process.try_afresh()
    for tries_left in reversed(range(_TRIES)):
        broken = set()
        for attempt in _attempts(run, questions, engine, earlier):
            if tries_left and any(is_broken(each.finish_reason) for each in attempt.completions):
                broken.add(attempt.asked.question.id)
            else:
                yield _row(attempt, run)
        if not (questions := [question for question in questions if question.id in broken]):
            return


def _attempts(run: Run, questions: list[Question], engine: Engine, earlier: EarlierAnswers) -> Iterator[Attempt]:
    with _preparer(_threads_for(run, len(questions))) as preparer:
        prepared = _prepare_ahead(run, _submission_order(run, questions), preparer)
        samples = SampleQueue(run, _unless_answered(prepared, earlier), len(questions))
        yield from samples.before_any_request()
        if not samples.has_requests:
            return

        def finished() -> Iterator[Attempt]:
            while samples.complete:
                yield samples.complete.popleft()

        while True:
            answers = 0
            for completion in engine.generate(samples):
                answers += 1
                samples.receive(completion)
                yield from finished()
            yield from finished()
            if not samples.needs_another_call(answers):
                break
        yield from finished()


def _threads_for(run: Run, questions: int) -> int:
    """Each thread that waits for a mitigation's script gets a process of its own."""
    if isinstance(run.stimuli.clips, DatasetClips):  # which are read in order
        return 1
    return max(1, min(run.settings.mitigation.processes, usable_cores(), questions // _QUESTIONS_A_PROCESS))


@contextmanager
def _preparer(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads, "clips")
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # a slow mitigation must not hold up Ctrl-C


def _submission_order(run: Run, questions: list[Question]) -> list[Question]:
    """Another seed brings other batches, so that a control run also shows the flips that batching causes."""
    if run.settings.seed == 0 or isinstance(run.stimuli.clips, DatasetClips):
        return questions
    return sorted(questions, key=lambda question: derive_seed(run.settings.seed, "order", question.id))


def _prepare_ahead(run: Run, questions: list[Question], preparer: ThreadPoolExecutor) -> Iterator[Prepared]:
    """Clips are made while the engine works, a few ahead of it."""
    if run.stimuli.clips is None:
        yield from (prepare(run, question) for question in questions)
        return
    submitted = (preparer.submit(prepare, run, question) for question in questions)
    ahead: deque[Future[Prepared]] = deque(islice(submitted, _CLIPS_AHEAD))
    while ahead:
        ahead.extend(islice(submitted, 1))
        yield ahead.popleft().result()


def _unless_answered(prepared: Iterator[Prepared], earlier: EarlierAnswers) -> Iterator[Prepared]:
    for asked, request in prepared:
        asked.earlier_answer = earlier.to(asked.as_fields()) if request else None
        yield asked, None if asked.earlier_answer else request


def _row(attempt: Attempt, run: Run) -> Row:
    asked, num_samples = attempt.asked, run.settings.num_samples
    completions = attempt.completions
    error = asked.error or next((completion.error for completion in completions if completion.error), None)
    if error or asked.earlier_answer:
        completions = [Completion(id="", finish_reason="error")] * num_samples
    responses = [hide(completion.text.strip()) for completion in completions]
    reasons = [hide_within(completion.finish_reason) for completion in completions]
    counts = [completion.completion_tokens for completion in completions]
    question, first = asked.question, completions[0]
    row: Row = {
        "id": question.id,
        "subject": question.subject,
        "task": question.task,
        "prompt": question.prompt,
        "query": asked.query,
        "choices": question.choices,
        "response": responses if num_samples > 1 else responses[0],
        "answer": question.answer,
        "clip": asked.clip and asked.clip.name,
        "clip_fingerprint": asked.clip and asked.clip.fingerprint,
        "finish_reason": reasons if num_samples > 1 else reasons[0],
        "prompt_tokens": None if first.prompt_tokens is None else int(first.prompt_tokens),
        "completion_tokens": None if None in counts else int(sum(count or 0 for count in counts)),
    }
    if first.transcript is not None:
        row["transcript"] = hide(first.transcript)
    if run.settings.direct:
        row["option_probabilities"] = first.option_probabilities
    if any(thoughts := [hide(completion.reasoning or "") for completion in completions]):
        row["reasoning"] = thoughts if num_samples > 1 else thoughts[0]
    if cut_by_server := sum(completion.cut_by_server for completion in completions):
        row["cut_by_server"] = cut_by_server
    if error:
        row["error"] = hide(str(error))
    row |= question.as_fields() | run.settings.condition.row_fields(question, run.settings.seed)
    if asked.clip_samples:
        row["clip_samples"] = asked.clip_samples
    if first.served_model:
        row["served_model"] = hide(first.served_model)
    if process_of(run.settings.mitigation):
        row["mitigated_clip"] = asked.mitigated_clip
    if run.settings.mitigation.patch:
        row["patched"] = asked.is_patched
    if run.early_stop:
        row["planned_samples"] = num_samples
    return row | (asked.earlier_answer or {})
