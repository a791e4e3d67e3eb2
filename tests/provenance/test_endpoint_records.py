"""An endpoint's rows and records say how it really answered, and never mix two ways of sampling."""

import json
from pathlib import Path

import pytest

from audio_interference.results.record import read_record as parsed_record
from tests.support.scripts import read_record, read_rows, refusal, run
from tests.support.stand_in_endpoint import reply

pytestmark = pytest.mark.slow


@pytest.fixture
def job(server, out):
    flags = ["--base_url", server.url, "--model_id", "m", "--task_id", "sample_arc", "--concurrency", 1]
    return ["inference_openai.py", *flags, "--output_path", out]


def as_released(result, **settings):
    record = read_record(result)
    record["settings"].pop("unfiltered", None)
    record["settings"] |= settings
    Path(f"{result}.run.json").write_text(json.dumps(record))


def test_a_gemini_that_ignores_the_temperature_is_recorded_as_sampling(server, job, out):
    gemini = ["inference_gemini.py", *job[1:], "--model_id", "gemini-3.8-flash", "--limit", 1]
    assert "--temperature has no effect" in run(*gemini, "--temperature", 0, "--repeats", 2).stderr
    settings = read_record(out)["settings"]
    assert (settings["temperature"], settings["top_p"], "unfiltered" in settings) == (1, 0.95, False)
    assert not any(body.keys() & {"temperature", "top_p", "top_k", "min_p"} for body in server.seen)
    as_released(out, temperature=0.0, top_p=1.0)
    assert parsed_record(out).settings.sampling.temperature == 1
    assert "already finished" in run(*gemini, "--repeats", 2).stderr


def test_a_temperature_in_a_request_arg_is_the_runs(job, out):
    run(*job, "--limit", 1, "--request_arg", "temperature=0.7")
    assert read_record(out)["settings"]["temperature"] == 0.7


def test_released_samples_go_on_as_they_began(server, job, out):
    job += ["--temperature", 0.5]
    run(*job, "--limit", 2)
    assert read_record(out)["settings"]["unfiltered"] is True
    as_released(out)
    server.seen.clear()
    assert "4 of 6" in run(*job, "--limit", 6).stderr
    assert not any(body.keys() & {"top_k", "min_p"} for body in server.seen)
    assert "unfiltered" not in read_record(out)["settings"]

    run(*job, "--limit", 6, "--task_split", "silence", "--output_path", other := out.with_name("silence.jsonl"))
    assert (
        "unfiltered True against unset" in run("influence_rate.py", "--input_path", other, "--target_path", out).stderr
    )
    server.seen.clear()
    run(*job, "--limit", 8, "--overwrite")
    assert [body["top_k"] for body in server.seen] == [-1] * 8


def test_a_sweep_samples_new_cells_like_their_baselines(server, tmp_path):
    sweep = ["sweep.py", "--models", "openai=m", "--base_url", server.url, "--tasks", "sample_arc", "--limit", 2]
    sweep += ["--temperatures", 0.5, "--output_dir", tmp_path, "--conditions", "silence"]

    def results():
        return sorted(tmp_path.glob("*/*/*.jsonl"))

    run(*sweep)
    for result in results():
        as_released(result)
    server.seen.clear()
    run(*sweep, "tone")
    assert not any("top_k" in body for body in server.seen)
    assert [read_record(each)["settings"].get("unfiltered") for each in results()] == [None] * 4
    run(*sweep, "tone", "--overwrite")
    assert [read_record(each)["settings"].get("unfiltered") for each in results()] == [True] * 4


def test_a_sweep_of_temperatures_asks_such_a_gemini_once(server, tmp_path):
    grid = ["--models", "gemini=gemini-3.8-flash", "--tasks", "sample_arc", "--conditions", "silence", "--limit", 2]
    run("sweep.py", *grid, "--temperatures", 0, 0.5, "--repeats", 2, "--base_url", server.url, "--output_dir", tmp_path)
    assert len(server.seen) == 3 * 2 * 2


def test_reasoning_is_kept_beside_its_response(server, job, out):
    key = "secret-key-0123456789"
    server.script = [reply("B", reasoning_content=f"Hm, {key}."), reply("C"), reply(None, reasoning="D"), reply("A")]
    run(*job, "--limit", 2, "--temperature", 1, "--num_samples", 2, env={"OPENAI_API_KEY": key})
    saved = [(row["response"], row.get("reasoning")) for row in read_rows(out)]
    assert saved == [(["B", "C"], ["Hm, ***.", ""]), (["D", "A"], None)]


def test_replies_that_the_server_cut_get_its_remedy_and_are_finished_once_it_has_room(server, job, out):
    server.usual = lambda body: reply("First we", "length")
    errors = run(*job).stderr
    assert "--ctx-size" in errors and "--max_tokens" not in errors
    assert {(row["finish_reason"], row["cut_by_server"]) for row in read_rows(out)} == {("length", 1)}
    server.usual = lambda body: reply()
    run(*job, "--max_tokens", 1025)
    assert {(row["finish_reason"], row.get("cut_by_server")) for row in read_rows(out)} == {("stop", None)}


def test_the_report_names_the_servers_limit(server, tmp_path):
    server.usual = lambda body: reply("First we", "length")
    grid = ["--models", "openai=m", "--tasks", "sample_arc", "--conditions", "silence", "--base_url", server.url]
    done = run("sweep.py", *grid, "--output_dir", tmp_path)
    assert "larger context" in done.stderr
    assert "--max_tokens" not in done.stdout + done.stderr


def test_a_server_that_has_lost_its_audio_is_not_the_same_model(server, job):
    job += ["--task_split", "silence", "--limit", 2]
    run(*job)
    server.usual = lambda body: (500, {"error": {"message": "audio input is not supported"}}, {})
    assert "is not the model" in refusal(*job)
