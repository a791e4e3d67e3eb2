"""What particular servers and models need, against a stand-in that answers in their words."""

import json
import time
from argparse import Namespace

import numpy as np
import pytest

from audio_interference.engines.endpoint import throttle
from audio_interference.engines.endpoint.complaints import NoAudioError
from audio_interference.engines.openai import OpenAI
from audio_interference.requests.request import Request, Sampling
from audio_interference.requests.served_sampling import has_fixed_sampling
from audio_interference.terminal.errors import ModelUnavailableError
from inference_openai import prompt
from tests.support.stand_in_endpoint import reply

CLIP = np.zeros(160, np.float32)
FULL = "Context size has been exceeded."
BAD_URL = "<400> InternalError.Algo.InvalidParameter: The provided URL does not appear to be valid."
SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "min_p")


def failure(status, message):
    if status == "in a stream":
        return (
            200,
            f"data: {json.dumps({'error': {'message': message}})}\n\n".encode(),
            {"Content_Type": "text/event-stream"},
        )
    return status, {"error": {"message": message}}, {}


def with_fields(outcome, **fields):
    return outcome[0], outcome[1] | fields, outcome[2]


def ask(server, clips=(None,), model_id="m", concurrency=1, request_arg=(), **sampling):
    backend = OpenAI(prompt=prompt)
    options = Namespace(
        base_url=server.url, model_id=model_id, concurrency=concurrency, timeout=60, system_prompt=None,
        request_arg=list(dict(request_arg).items()),
    )  # fmt: skip
    actual = backend.actual_sampling(Sampling(**sampling), options)
    requests = (Request(id=str(n), text="?", audio=clip, sampling=actual) for n, clip in enumerate(clips))
    return list(backend.load(options).generate(requests))


def sampling_of(body):
    return {name: body[name] for name in SAMPLING_FIELDS if name in body}


@pytest.mark.parametrize(
    ("names", "is_fixed"),
    [
        ("gemini-3.6-flash gemini-3.5-flash-lite models/gemini-3.8-flash google/Gemini-3.10-pro gemini-4-pro", True),
        ("gemini-flash-latest gemini-flash-lite-latest", True),
        (
            "gemini-2.5-flash gemini-3.5-flash gemini-3-flash-preview gemini-3.1-pro-preview gemini-1.5-flash-latest",
            False,
        ),
        ("gemini-exp-1206 user/qwen-gemini-3.6-distill gemini-7b /models/gemini-4/other.gguf m", False),
    ],
)
def test_which_models_ignore_the_temperature(names, is_fixed):
    assert {has_fixed_sampling(name) for name in names.split()} == {is_fixed}


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {"temperature": 0, "top_p": 1}),
        ({"temperature": 0.5}, {"temperature": 0.5, "top_p": 1, "top_k": -1, "min_p": 0}),
        ({"temperature": 1, "request_arg": {"top_k": 20, "min_p": None}}, {"temperature": 1, "top_p": 1, "top_k": 20}),
        ({"request_arg": {"temperature": None}}, {"top_p": 1, "top_k": -1, "min_p": 0}),
        ({"temperature": 0.5, "model_id": "gemini-2.5-flash"}, {"temperature": 0.5, "top_p": 1}),
        ({"temperature": 0.5, "model_id": "gemini-3.8-flash"}, {}),
    ],
)
def test_the_sampling_fields_of_a_request(server, settings, sent):
    ask(server, **settings)
    assert [sampling_of(body) for body in server.seen] == [sent]


def refusing(is_refused):
    def answer(body):
        refused = [name for name in SAMPLING_FIELDS if name in body and is_refused(name, body[name])]
        return failure(400, f"Unsupported parameter: '{refused[0]}'") if refused else reply()

    return answer


@pytest.mark.parametrize(
    ("is_refused", "kept", "refusals"),
    [
        (lambda name, value: value < 0, {"temperature": 1, "top_p": 1, "top_k": 0, "min_p": 0}, 1),
        (lambda name, value: name in ("top_k", "min_p"), {"temperature": 1, "top_p": 1}, 3),
        (lambda name, value: True, {}, 5),
    ],
)
def test_a_refused_field_goes_where_the_request_means_the_same(server, is_refused, kept, refusals):
    server.usual = refusing(is_refused)
    assert [each.text for each in ask(server, [None] * 3, temperature=1)] == ["Answer: A"] * 3
    assert (sampling_of(server.seen[-1]), len(server.seen)) == (kept, 3 + refusals)


def test_sampling_that_the_record_names_is_never_dropped(server):
    server.usual = refusing(lambda name, value: name == "top_k")
    assert ask(server, temperature=1, request_arg={"top_k": 20})[0].error
    routed = with_fields(reply(), model="gemini-3.8-flash")
    for server.usual in refusing(lambda name, value: name == "temperature"), lambda body: routed:
        with pytest.raises(ModelUnavailableError, match="--temperature 1"):
            ask(server)
        assert ask(server, temperature=1)[0].text == "Answer: A"


@pytest.mark.parametrize("status", [400, 200, "in a stream"])
def test_dashscope_gets_a_stream_and_data_urls(server, status):
    def audio_of(body):
        return body["messages"][0]["content"][0].get("input_audio", {}).get("data", "data:;base64,")

    def answer(body):
        if not body.get("stream"):
            return failure(400, "This model only supports stream mode")
        return reply() if audio_of(body).startswith("data:;base64,") else failure(status, BAD_URL)

    server.usual = answer
    assert [each.text for each in ask(server, [None, CLIP, CLIP])] == ["Answer: A"] * 3
    bare, first, second = map(audio_of, server.seen[2:])
    assert first == second == f"data:;base64,{bare}"


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 315}, 305),
        ({"prompt_tokens": 10, "total_tokens": 310}, 300),
        ({"prompt_tokens": 10, "completion_tokens": 305, "total_tokens": 315}, 305),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 0}, 5),
        ({"total_tokens": 315}, None),
    ],
)
def test_thinking_tokens_are_counted_once(server, usage, tokens):
    server.script = [with_fields(reply(), usage=usage)]
    assert ask(server)[0].completion_tokens == tokens


@pytest.mark.parametrize(
    ("reason", "usage", "cap", "by_server"),
    [
        ("length", {"completion_tokens": 15}, 100, True),
        ("length", {"completion_tokens": 9000}, None, True),
        ("length", {"completion_tokens": 99}, 100, False),
        ("length", {"prompt_tokens": 10, "completion_tokens": 15, "total_tokens": 110}, 100, False),
        ("length", None, 100, False),
        ("stop", {"completion_tokens": 15}, 100, False),
    ],
)
def test_whose_limit_cut_a_reply(server, reason, usage, cap, by_server):
    server.script = [with_fields(reply("So", reason), usage=usage)]
    (completion,) = ask(server, max_tokens=cap)
    assert (completion.finish_reason, completion.cut_by_server) == (reason, by_server)


def test_loading_costs_no_tries_and_has_an_end(server, monkeypatch):
    monkeypatch.setattr(throttle, "_SECONDS_BETWEEN_LOOKS", 0)
    server.script = [failure(503, "Loading model")] * 30 + [reply()] * 2
    assert [each.text for each in ask(server, [None] * 2, concurrency=2)] == ["Answer: A"] * 2
    monkeypatch.setattr(throttle, "LONGEST_WAIT", 0)
    server.script = [failure(503, "Loading model")]
    with pytest.raises(ModelUnavailableError, match="still loading"):
        ask(server)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (500, "audio input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        (400, "m is not a multimodal model"),
        (400, "At most 0 audio(s) may be provided in one prompt."),
        (500, "Please install vllm[audio] for audio support"),
        (400, "Audio input modality is not enabled for models/m"),
        (404, "No endpoints found that support input audio"),
        (422, "unknown variant `input_audio`, expected `text`"),
        ("in a stream", "This model does not support audio input."),
    ],
)
def test_a_server_that_takes_no_audio_is_asked_once(server, status, words):
    server.usual = lambda body: failure(status, words)
    with pytest.raises(NoAudioError):
        ask(server, [CLIP] * 9)
    assert len(server.seen) == 1


def test_one_refused_clip_fails_only_its_question(server):
    too_long, empty = "The model does not support audio longer than 30 s", "Empty audio is not supported"
    server.script = [failure(400, too_long), reply(), failure(400, empty)]
    assert [bool(each.error) for each in ask(server, [CLIP] * 4)] == [True, False, True, False]


@pytest.mark.parametrize("status", [500, "in a stream"])
def test_fewer_requests_go_to_a_server_whose_slots_run_out_of_context(server, status):
    running = []

    def answer(body):
        running.append(body)
        time.sleep(0.02)
        is_crowded = len(running) > 2
        running.pop()
        return failure(status, FULL) if is_crowded else reply()

    server.usual = answer
    assert [each.text for each in ask(server, [None] * 40, concurrency=8)] == ["Answer: A"] * 40
    assert len(server.seen) <= 40 + 8 + 8


def test_a_question_that_does_not_fit_alone_fails_alone(server):
    server.usual = lambda body: failure(500, FULL) if "input_audio" in str(body) else reply()
    completions = ask(server, [CLIP, None, None], concurrency=4)
    assert {each.id: bool(each.error) for each in completions} == {"0": True, "1": False, "2": False}


def test_the_width_halves_once_for_requests_that_fail_together_and_grows_back():
    limits, widths = throttle.Throttle(8), []
    for _ in range(8):
        limits.narrow(8)
    for _ in range(300):
        widths.append(limits.width)
        limits.note_answer()
    assert widths[::50] == [4, 5, 6, 7, 8, 8]
