"""`inference_openai.py` against a loopback server that injects faults. test_vllm.py has a real one."""

import base64
import io
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import soundfile

from tests.conftest import serving
from tests.support.scripts import read_rows, refusal, run, saved_count

KEY = "secret-key-0123456789"
ENV = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": ""}


def reply(content="Answer: A", reason="stop", **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": content, **message}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}, {}


def failure(status, message="", **headers):
    return status, {"error": {"message": message}}, headers


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({"time": time.monotonic(), "key": self.headers["Authorization"], **body})
        outcome = self.server.script.pop(0) if self.server.script else self.server.usual(body)
        if outcome == "hang":
            time.sleep(3)
        if isinstance(outcome, str):
            return
        status, content, headers = outcome
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def server():
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.seen, server.script, server.usual = [], [], lambda body: reply(f"seed {body.get('seed')}")
        yield server


@pytest.fixture
def job(server, out):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return [
        "inference_openai.py",
        "--base_url",
        url,
        "--model_id",
        "m",
        "--task_id",
        "sample_arc",
        "--output_path",
        out,
    ]


def test_requests_fit_the_official_schema_and_samples_need_no_n(server, job, out):
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase

    run(*job, "--task_split", "noise", "--limit", 2, "--num_samples", 3, "--temperature", 0.5, env=ENV)
    assert [len(set(row["response"])) for row in read_rows(out)] == [3, 3]
    sent = server.seen[0]
    assert sent["key"] == f"Bearer {KEY}"
    assert sent.keys() - {"time", "key"} <= CompletionCreateParamsBase.__annotations__.keys()
    clip, text = sent["messages"][0]["content"]
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(clip["input_audio"]["data"])))
    assert (clip["type"], len(samples), rate, round(samples.std(), 3)) == ("input_audio", 80000, 16000, 0.01)
    assert text["text"] in [row["query"] for row in read_rows(out)]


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


def test_a_server_that_takes_no_seed_and_quiet_noise_get_warnings(server, job):
    server.usual = lambda body: failure(400, 'Unknown name "seed"') if "seed" in body else reply()
    errors = run(*job, "--limit", 9, "--temperature", 1, "--task_split", "noise:dbfs=-110", env=ENV).stderr
    assert errors.count("takes no seed") == errors.count("to silence") == 1


def test_there_is_no_default_server(out):
    job = ["inference_openai.py", "--model_id", "m", "--task_id", "sample_arc", "--output_path", out]
    assert "OPENAI_BASE_URL" in refusal(*job, env=ENV)
