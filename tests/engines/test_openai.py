"""The endpoint scripts against a loopback server that injects faults. test_vllm.py has a real one."""

import base64
import io
import json
from urllib.parse import urlsplit

import pytest
import soundfile

from tests.support.scripts import ROOT, read_record, read_rows, refusal, run, saved_count
from tests.support.stand_in_endpoint import ENV, KEY, failure, reply


def stream(*deltas, reason="stop", **headers):
    """Without a reason, it breaks off."""
    events = [json.dumps({"choices": [{"delta": delta}]}, ensure_ascii=False) for delta in deltas]
    if reason:
        usage = {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": len(deltas)}}
        events += [json.dumps({"choices": [{"delta": {}, "finish_reason": reason}]}), json.dumps(usage), "[DONE]"]
    content = ": keep-alive\r\n\r\n" + "".join(f"data: {event}\r\n\r\n" for event in events)
    return 200, content.encode(), {"Content_Type": "text/event-stream", **headers}


def column(result, name):
    return [row.get(name) for row in read_rows(result)]


@pytest.fixture
def job(server, out):
    return [
        "inference_openai.py",
        "--base_url",
        server.url,
        "--model_id",
        "m",
        "--task_id",
        "sample_arc",
        "--output_path",
        out,
    ]


def test_requests_fit_the_official_schema_and_samples_need_no_n(server, job, out):
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase

    env = ENV | {"OPENAI_ADMIN_KEY": "admin-key-0123456789"}
    run(*job, "--task_split", "noise", "--limit", 2, "--num_samples", 3, "--temperature", 0.5, env=env)
    assert [len(set(row["response"])) for row in read_rows(out)] == [3, 3]
    sent = server.seen[0]
    assert sent["key"] == f"Bearer {KEY}"
    assert sent.keys() - {"time", "key", "top_k", "min_p"} <= CompletionCreateParamsBase.__annotations__.keys()
    clip, text = sent["messages"][0]["content"]
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(clip["input_audio"]["data"])))
    assert (clip["type"], len(samples), rate, round(samples.std(), 3)) == ("input_audio", 80000, 16000, 0.01)
    assert text["text"] in [row["query"] for row in read_rows(out)]


@pytest.mark.slow
def test_busy_and_silent_servers_get_another_try(server, job, out):
    server.script = [failure(429, Retry_After="2"), reply(), failure(503), reply(), "hang", "drop"]
    run(*job, "--limit", 3, "--concurrency", 1, "--timeout", 2, env=ENV | {"OPENAI_API_KEY": ""})
    assert len(server.seen) == 7
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 2
    assert not any("error" in row for row in read_rows(out))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (failure(401, f"Incorrect key {KEY}"), "OPENAI_API_KEY"),
        (failure(400, "API key not valid"), "OPENAI_API_KEY"),
        (failure(404, "The model does not exist"), "--model_id"),
        (failure(429, "insufficient_quota"), "credit is spent"),
        ("drop", "cannot be reached"),
    ],
)
@pytest.mark.slow
def test_a_fatal_fault_stops_the_run_with_its_answers_saved(server, job, out, fault, message):
    server.script = [reply()] * 3 + [fault] * 3
    line = refusal(*job, "--concurrency", 1, env=ENV)
    assert message in line
    assert KEY not in line
    assert saved_count(out) == 3
    server.script.clear()
    assert "37 of 40" in run(*job, env=ENV).stderr


def test_odd_replies_are_recorded_as_what_they_are(server, job, out):
    server.script = [
        reply(None), reply(None, "content_filter"), reply(None, refusal="No."), (200, {"choices": []}, {}),
        reply(None, audio={"transcript": "Answer: B"}), failure(400, f"too long for {KEY}"),
    ]  # fmt: skip
    assert "1 of 6 questions failed" in refusal(*job, "--limit", 6, "--concurrency", 1, env=ENV)
    reasons = ["empty", "content_filter", "content_filter", "empty", "stop", "error"]
    assert [row["finish_reason"] for row in read_rows(out)] == reasons
    assert read_rows(out)[4]["response"] == "Answer: B"
    assert not any(KEY in path.read_text() for path in out.parent.iterdir())


def test_a_server_that_takes_no_seed_gets_one_warning(server, job):
    server.usual = lambda body: failure(400, 'Unknown name "seed"') if "seed" in body else reply()
    errors = run(*job, "--limit", 9, "--temperature", 1, env=ENV).stderr
    assert errors.count("takes no seed") == 1


def test_there_is_no_default_server(out):
    job = ["inference_openai.py", "--model_id", "m", "--task_id", "sample_arc", "--output_path", out]
    assert "OPENAI_BASE_URL" in refusal(*job, env=ENV)


def test_released_commands_keep_their_settings(job, out):
    run(*job, "--limit", 1, env=ENV)
    settings = read_record(out)["settings"]
    assert (settings["server"], settings["request_args"], settings["max_tokens"]) == ("localhost/v1", {}, 1024)
    assert {name for name, value in settings.items() if value is not None} == {
        "script", "model_id", "server", "prompt_format", "request_args", "task_id", "limit", "questions", "task_type",
        "mitigate_prompt", "temperature", "top_p", "max_tokens", "num_samples", "seed",
    }  # fmt: skip


def rate_limit(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return 429, [{"error": {"code": 429, "message": "You exceeded your quota. " * 30, "details": details}}], {}


def test_a_retry_delay_in_the_body_is_honoured(server, job, out):
    server.script = [rate_limit("1.5s"), reply(), rate_limit("7200s")]
    assert "a pause of 120 minutes" in refusal(*job, "--concurrency", 1, env=ENV)
    assert server.seen[1]["time"] - server.seen[0]["time"] >= 1.5
    assert saved_count(out) == 1


@pytest.mark.parametrize(("flags", "refusals"), [([], 1), (["--request_arg", "stream=true"], 0)])
def test_a_server_that_only_streams(server, job, out, flags, refusals):
    answer = stream({"reasoning_content": "Hmm."}, {"content": "Café\u2028Answer"}, {"content": ": B"})
    server.usual = lambda body: answer if body.get("stream") else failure(400, "This model only supports stream mode")
    run(*job, "--limit", 3, "--concurrency", 1, *flags, env=ENV)
    assert len(server.seen) == 3 + refusals
    assert server.seen[-1]["stream_options"] == {"include_usage": True}
    names = "response", "finish_reason", "prompt_tokens", "completion_tokens"
    assert {tuple(map(row.get, names)) for row in read_rows(out)} == {("Café\u2028Answer: B", "stop", 5, 3)}


def test_a_change_that_did_not_help_is_forgotten(server, job, out):
    server.script = [failure(400, "The audio stream is corrupt")] * 2
    assert "1 of 2 questions failed" in refusal(*job, "--limit", 2, "--concurrency", 1, env=ENV)
    assert [sent.get("stream") for sent in server.seen] == [None, True, None]


@pytest.mark.slow
def test_a_stream_that_breaks_off_is_never_an_answer(server, job, out):
    status, start, headers = unfinished = stream({"content": "Answer: A"}, reason=None)
    server.script = [
        unfinished, (status, start + b"data: [DONE]\n\n", headers), stream({"content": "Answer: B"}),
        (status, start + b'data: {"choi', headers),
        (status, start + b'data: {"error": "overloaded"}\n\ndata: [DONE]\n\n', headers), reply("Answer: C"),
        *[stream({"content": "Answer: A"}, reason=None, Content_Length="9999")] * 3,
    ]  # fmt: skip
    flags = ["--limit", 3, "--concurrency", 1, "--request_arg", "stream=true"]
    assert "1 of 3 questions failed" in refusal(*job, *flags, env=ENV)
    assert column(out, "response") == ["Answer: B", "Answer: C", ""]
    assert "broke off" in column(out, "error")[2]


def test_thinking_is_scored_only_when_it_is_the_whole_finished_reply(server, job, out):
    from audio_interference.answers.choices import read_choices
    from audio_interference.answers.reading import extract

    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Answer: A"}]}
    parts = [thought, {"type": "text", "text": "Answer"}, {"type": "text", "text": ": B"}]
    cases = [
        (reply(parts), "Answer: B", "stop", "B"),
        (reply("Answer: B", reasoning_content="Answer: A"), "Answer: B", "stop", "B"),
        (reply(None, reasoning_content="Answer: C"), "Answer: C", "stop", "C"),
        (reply("\n", reasoning="Answer: C"), "Answer: C", "stop", "C"),
        (stream({"reasoning": "Answer"}, {"reasoning": ": C"}), "Answer: C", "stop", "C"),
        (reply(None, "length", reasoning_content="Answer: A"), "<think>Answer: A", "length", None),
        (reply([thought], "model_length"), "<think>Answer: A", "length", None),
        (stream({"content": [thought]}, reason="length"), "<think>Answer: A", "length", None),
        (reply(None, "length"), "", "length", None),
    ]  # fmt: skip
    server.script = [case[0] for case in cases]
    run(*job, "--limit", len(cases), "--concurrency", 1, env=ENV)
    for row, (_, *expected) in zip(read_rows(out), cases, strict=True):
        answer, _ = extract(row["response"], read_choices(row["choices"]), row["finish_reason"] == "length")
        assert [row["response"], row["finish_reason"], answer] == expected


@pytest.mark.parametrize(
    ("honoured", "refused", "complaint"),
    [
        ("max_tokens", None, ""),
        ("max_tokens", "max_completion_tokens", "Extra inputs are not permitted: max_completion_tokens"),
        ("max_completion_tokens", "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        (None, None, ""),
    ],
)
def test_the_token_cap_holds_or_the_user_is_told(server, job, out, honoured, refused, complaint):
    def answer(body):
        if refused in body:
            return failure(400, complaint)
        count = body.get(honoured, 50)
        return stream(*[{"content": "word "}] * count, reason="length" if count < 50 else "stop")

    server.usual = answer
    errors = run(*job, "--limit", 3, "--concurrency", 1, "--max_tokens", 5, env=ENV).stderr
    assert len(server.seen) == 3 + bool(refused)
    assert column(out, "completion_tokens") == [5 if honoured else 50] * 3
    assert column(out, "finish_reason") == ["length" if honoured else "stop"] * 3
    assert errors.count("ignores the cap of 5 tokens") == (0 if honoured else 1)


def test_a_refused_cap_is_never_dropped_altogether(server, job):
    server.usual = lambda body: failure(400, "'max_tokens' or 'max_completion_tokens' is too large")
    assert "1 of 1 questions failed" in refusal(*job, "--limit", 1, env=ENV)
    assert [sent["max_completion_tokens"] for sent in server.seen] == [1024, 1024]


def test_a_query_reaches_the_server_and_nothing_else(server, job, out):
    query = "api-version=2031-05-06&code=hunter%2F2&tag=a&tag=b&blank="
    server.script = [reply(), failure(400, f"Bad code hunter/2 in /v1/chat/completions?{query}"), failure(404, query)]
    done = run(*job, "--base_url", f"{server.url}/?{query}", "--concurrency", 1, env=ENV, status=1)
    sent = urlsplit(server.envelopes[0]["path"])
    assert (sent.path, sent.query) == ("/v1/chat/completions", query)
    written = done.stderr + "".join(path.read_text() for path in out.parent.iterdir())
    assert "Bad code" in written
    assert "hunter" not in written
    assert "2031-05-06" not in written


def test_gemini_gets_its_own_key_and_no_cap(server, job, out):
    foreign = {"OPENAI_CUSTOM_HEADERS": f"Authorization: Bearer {KEY}\nX-Key: {KEY}", "OPENAI_ORG_ID": KEY}
    env = ENV | foreign | {"GEMINI_API_KEY": "google-key"}
    gemini = ["inference_gemini.py", *job[1:], "--task_split", "silence", "--limit", 1]
    run(*gemini, env=env)
    (sent,) = server.seen
    assert (sent["key"], sent["temperature"]) == ("Bearer google-key", 0)
    assert not sent.keys() & {"max_tokens", "max_completion_tokens", "seed"}
    assert [part["type"] for part in sent["messages"][0]["content"]] == ["input_audio", "text"]
    assert read_record(out)["settings"]["max_tokens"] is None
    assert "max_tokens was unset, now 7" in refusal(*gemini, "--max_tokens", 7, env=env)

    server.script = [(400, [{"error": {"message": "API key not valid"}}], {})]
    line = refusal(*gemini, "--max_tokens", 7, "--overwrite", env=env | {"GEMINI_API_KEY": ""})
    assert "Check GEMINI_API_KEY" in line
    assert server.seen[1]["max_completion_tokens"] == 7
    assert KEY not in str(server.envelopes)

    usage = " ".join(run("inference_gemini.py", "--help").stdout.split())
    assert "(default: no cap)" in usage
    assert "OPENAI_" not in usage


def test_a_service_has_its_own_url_and_needs_its_own_key(server, tmp_path, out):
    from inference_gemini import GOOGLE

    script = tmp_path / "inference_hosted.py"  # Gemini's script, with the stand-in as its default
    script.write_text((ROOT / "inference_gemini.py").read_text().replace(GOOGLE.url, server.url))
    assert "googleapis" not in script.read_text()
    job = [script, "--model_id", "m", "--task_id", "sample_arc", "--limit", 1, "--output_path", out]
    env = ENV | {"OPENAI_BASE_URL": f"{server.url}/other"}
    assert "Set GEMINI_API_KEY" in refusal(*job, env=env | {"GEMINI_API_KEY": " "})
    assert "GEMINI_API_KEY holds" in refusal(*job, env=env | {"GEMINI_API_KEY": "“google-key”"})
    assert not server.seen
    run(*job, env=env | {"GEMINI_API_KEY": "google-key"})
    assert [sent["path"] for sent in server.envelopes] == ["/v1/chat/completions"]


def test_a_sweep_sends_no_key_to_another_services_url(server, tmp_path):
    grid = ["--models", "gemini=m", "openai=m", "--tasks", "sample_arc", "--output_dir", tmp_path]
    line = refusal("sweep.py", *grid, "--base_url", server.url, env=ENV, status=2)
    assert "both GEMINI_API_KEY and OPENAI_API_KEY" in line
    assert not server.seen


@pytest.mark.slow
def test_a_sweep_without_a_cap(server, tmp_path):
    grid = ["--models", "gemini=m", "--tasks", "sample_arc", "--conditions", "silence", "--limit", 2]
    done = run("sweep.py", *grid, "--base_url", f"{server.url}?key=hunter2", "--output_dir", tmp_path, env=ENV)
    assert len(server.seen) == 6
    assert not any("max_completion_tokens" in sent for sent in server.seen)
    assert "hunter2" not in done.stdout + done.stderr
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
