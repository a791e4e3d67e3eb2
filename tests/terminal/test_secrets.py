"""Keys and tokens reach no file and no log."""

import json
from pathlib import Path
from urllib.parse import quote

import pytest

from audio_interference.terminal.secrets import hide, without_secrets
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, run
from tests.support.stand_in_endpoint import ENV, KEY, failure, reply

SECRET = "s3cr/et+Value9"
ARGUMENTS = [
    {"fallbacks": [{"model": "b", "api_key": SECRET}]},
    {"accessToken": SECRET},
    {"auth": {"user": "me", "pass": SECRET}},
    {"APIKEY": SECRET, "accesskey": SECRET, "api_key_2": SECRET, "tokenValue": SECRET},
    {"extra_query": f"v=1&api_key={SECRET}"},
    {"auth_header": f"X-Anything: {SECRET}"},
    {"api_keys": [SECRET]},
    {"extra_headers": {"X-Anything": SECRET}},
    {"defaultHeaders": [f"X-Anything: {SECRET}"]},
    {"extra": [["Authorization", f"Bearer {SECRET}"]]},
    {"extra": [{"name": "clientSecret", "value": SECRET}]},
    {"note": f"Bearer {SECRET}"},
    {"api_base": f"https://me:{quote(SECRET, '')}@host.invalid/v1"},
    {"api_base": f"https://host.invalid/v1?key={quote(SECRET, '')}"},
]


@pytest.mark.parametrize("arguments", ARGUMENTS)
def test_no_spelling_is_recorded(arguments):
    kept = without_secrets(arguments)
    assert "s3cr" not in json.dumps(kept)
    assert without_secrets(kept) == kept


def test_settings_that_only_sound_secret_are_kept():
    arguments = {"max_tokens": 5, "stop_token_ids": [1, 2], "author": "Basic questions", "url": "http://a.invalid/?v=2"}
    arguments |= {"system_header": "Be brief", "add_header": True}
    assert without_secrets(arguments) == arguments
    without_secrets({"eos_token": "<|endoftext|>"})
    assert hide("B<|endoftext|>") == "B<|endoftext|>"


def job(server, out, *flags):
    task = ["--task_id", "sample_arc", "--limit", 4, "--concurrency", 1]
    return ["inference_openai.py", "--base_url", server.url, "--model_id", "m", *task, "--output_path", out, *flags]


def test_what_a_server_quotes_is_hidden_everywhere(server, out):
    hidden = {"accessToken": "token-0001", "headers": {"X-Route": "route/0002"}, "list": [{"key": "key+0003"}]}
    flags = [f"--request_arg={name}={json.dumps(value)}" for name, value in hidden.items()]
    quoted = f"{KEY} token-0001 route%2F0002 {'x' * 345} key+0003"
    server.script = [failure(400, quoted), reply(f"{quoted}\nAnswer: A"), reply(reason=KEY), failure(401, quoted)]
    said = run(*job(server, out, *flags), env=ENV | {"AUDIO_INTERFERENCE_DEBUG": 1}, status=1).stderr
    said += Path(f"{out}.partial").read_text() + run(*job(server, out, *flags), env=ENV).stderr
    run("report.py", "--input_dir", out.parent)
    said += "".join(path.read_text() for path in out.parent.glob("*.*"))
    assert server.seen[0]["headers"] == hidden["headers"]
    assert [secret for secret in (KEY, "token-0", "route/", "route%", "key+") if secret in said] == []
    assert read_rows(out)[1]["response"].endswith("***\nAnswer: A")


def test_a_released_record_with_a_secret_resumes_and_is_reported_without_it(server, out):
    flags = ["--request_arg", "extra_headers=" + json.dumps({"X-Route": SECRET})]
    run(*job(server, out, *flags), env=ENV)
    record = read_record(out)
    record["settings"]["request_args"] = {"extra_headers": {"X-Route": SECRET}}
    Path(f"{out}.run.json").write_text(json.dumps(record))
    run("report.py", "--input_dir", out.parent)
    assert "s3cr" not in (out.parent / "report.html").read_text()
    assert "already finished" in run(*job(server, out, *flags), env=ENV).stderr
    assert "s3cr" not in Path(f"{out}.run.json").read_text()


def test_a_sweep_removes_the_secrets_of_all_the_models_records(server, tmp_path):
    sweep = ["sweep.py", "--models", "openai=m", "--base_url", server.url, "--tasks", "sample_arc", "--limit", 2]
    sweep += ["--request_arg", "extra_headers=" + json.dumps({"X-Route": SECRET}), "--output_dir", tmp_path]
    run(*sweep, env=ENV)
    for path in tmp_path.glob("*/*.run.json"):
        path.write_text(path.read_text().replace("***", SECRET))
    assert SECRET in (tmp_path / "openai-m/noise_sample_arc.jsonl.run.json").read_text()
    run(*sweep, "--conditions", "silence", env=ENV)
    assert not any(b"s3cr" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_users_own_backend_cannot_quote_a_key_of_the_environment(tmp_path, out):
    script = tmp_path / "inference_quoting.py"
    script.write_text((ROOT / SIMULATED).read_text().replace('"the prompt is too long"', 'os.environ["MY_TOKEN"]'))
    env = {"MY_TOKEN": SECRET, "SIM_FAIL_ON": "magnet "}
    done = run(script, "--task_id", "sample_arc", "--output_path", out, env=env, status=1)
    assert "failed: ***" in done.stderr
    assert SECRET not in out.read_text()
