"""An endpoint's answers belong to the weights behind its name."""

import json
import random
import re

import pytest

from audio_interference.provenance.reproduction import Signs, Witness, examine
from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import cells_done, read_record, read_rows, refusal, run
from tests.support.serving import serving
from tests.support.stand_in_endpoint import StandInEndpoint, reply

pytestmark = pytest.mark.slow


def weights(flipped=0, name=None, jitter=0):
    """A model that is wrong with audio on that many questions in a hundred."""
    chance = random.Random(0)

    def answer(body):
        text = json.dumps(body["messages"])
        is_wrong = "input_audio" in text and int(re.search(r"What is (\d+)", text)[1]) * 37 % 100 < flipped
        status, content, headers = reply(f"Answer: {'AB'[is_wrong ^ (chance.random() < jitter)]}")
        return status, content | {"model": name or body["model"]}, headers

    return answer


@pytest.fixture
def sweep(tmp_path):
    def job(server, *flags):
        grid = ["--models", "openai=m", "--tasks", sums(tmp_path / "sums.jsonl", 40), "--base_url", server.url]
        return ["sweep.py", *grid, "--conditions", "silence:duration=0.1", "--output_dir", tmp_path / "out", *flags]

    return job


def test_other_weights_behind_the_name_are_refused_on_any_port_and_task(server, sweep, tmp_path):
    server.usual = weights()
    run(*sweep(server))
    server.seen.clear()
    assert "0 requests" in run(*sweep(server, "--dry_run")).stdout and not server.seen
    run(*sweep(server))
    assert len(server.seen) == 16
    server.usual = weights(50)
    assert "not the model that gave the answers" in refusal(*sweep(server))
    with serving(StandInEndpoint()) as other:
        other.usual = weights(50)
        assert "not the model" in refusal(*sweep(other, "--tasks", sums(tmp_path / "more.jsonl", 9)))
    assert not list(tmp_path.glob("out/*/*more*"))


def test_real_clips_of_another_task_are_asked_again_too_and_must_still_be_taken(server, sweep, tmp_path):
    run("build_dataset/generate_noise.py", "--output_dir", tmp_path / "clips", "--num_noise", 3, "--duration", 0.1)
    server.usual = weights()
    run(*sweep(server, "--conditions", f"clips:path={tmp_path}/clips"))
    other_task = sweep(server, "--tasks", sums(tmp_path / "more.jsonl", 9))
    server.usual = weights(100)
    assert "got another reply" in refusal(*other_task)
    server.usual = lambda body: (400, {"error": "no"}, {}) if "input_audio" in json.dumps(body) else weights()(body)
    assert "fails on their audio" in refusal(*other_task)


def test_overwrite_replaces_them_even_across_a_failure(server, sweep, tmp_path):
    server.usual = weights()
    run(*sweep(server))
    server.usual = new = weights(100)
    begun = (tmp_path / "out/openai-m/control_sums.jsonl.partial").exists
    server.usual = lambda body: (402, {"error": "no credit"}, {}) if begun() else new(body)
    run(*sweep(server, "--overwrite"), status=1)
    server.usual = new
    assert "deployment was 1, now 2" in refusal(*sweep(server))
    assert cells_done(run(*sweep(server, "--overwrite"))) == (1, 3)
    assert [(row["model"], row["influence_rate"]) for row in summary(tmp_path / "out")][-1] == ("openai-m", "1.0")
    assert cells_done(run(*sweep(server))) == (3, 3)


def test_a_server_that_moved_and_jitters_goes_on_without_a_caution(server, sweep, tmp_path):
    server.usual = weights(20, jitter=0.1)
    run(*sweep(server))
    with serving(StandInEndpoint()) as other:
        other.usual = server.usual
        assert cells_done(run(*sweep(other, "--conditions", "tone:duration=0.1"))) == (2, 3)
    assert [row["cautions"] for row in summary(tmp_path / "out")] == [""] * 4


def test_a_single_run_is_checked_before_it_goes_on(server, tmp_path, out):
    def job(server, *flags):
        task = ["--task_id", sums(tmp_path / "sums.jsonl", 60), "--task_split", "silence:duration=0.1"]
        return ["inference_openai.py", "--model_id", "m", "--base_url", server.url, *task, "--output_path", out, *flags]

    server.usual = weights(name="v1")
    run(*job(server, "--limit", 20))
    assert read_record(out)["served_models"] == ["v1"] == [read_rows(out)[0]["served_model"]]
    before = out.read_bytes()
    for server.usual, words in (weights(60, "v1"), "got another reply"), (weights(name="v2"), "now answers as v2"):
        assert words in refusal(*job(server))
    assert out.read_bytes() == before
    run(*job(server, "--ignore_edits"))
    assert "named more than one model" in run("evaluate.py", "--input_path", out).stderr
    server.usual = lambda body: (404, {"error": "gone"}, {})
    assert "cannot be checked" in run(*job(server)).stderr


def test_a_run_stops_when_another_model_starts_to_answer(server, tmp_path, out):
    server.usual = lambda body: weights(name="v1" if len(server.seen) <= 5 else "v2")(body)
    job = ["inference_openai.py", "--model_id", "m", "--base_url", server.url, "--concurrency", 1]
    assert "5 of 9 answers" in refusal(*job, "--task_id", sums(tmp_path / "sums.jsonl", 9), "--output_path", out)


def test_runs_that_nothing_has_checked_against_each_other_carry_a_caution(server, tmp_path):
    job = ["inference_openai.py", "--model_id", "m", "--task_id", "sample_arc", "--limit", 2, "--output_path"]
    run(*job, tmp_path / "text", "--base_url", server.url)
    with serving(StandInEndpoint()) as other:
        run(*job, tmp_path / "noise", "--base_url", other.url, "--task_split", "noise")
    paths = ["--input_path", tmp_path / "noise", "--target_path", tmp_path / "text"]
    assert "the server changed" in run("influence_rate.py", *paths).stderr


def test_a_server_that_ignores_the_name_is_not_compared_with_itself(server, sweep, tmp_path):
    server.usual = weights(name="model.gguf")
    assert "both old and new as model.gguf" in refusal(*sweep(server, "--models", "openai=old", "openai=new"))
    assert not list(tmp_path.glob("out/*/*"))
    run(*sweep(server, "--models", "openai=old"))
    assert "both new and old as model.gguf" in refusal(*sweep(server, "--models", "openai=new"))
    server.usual = weights(8, "model.gguf")  # started again with the new weights
    run(*sweep(server, "--models", "openai=new"))
    server.usual = weights()
    run(*sweep(server, "--models", "openai=a", "openai=b"))
    assert len({row["model"] for row in summary(tmp_path / "out")}) == 4


def refusals(saved, new, trials):
    """The share of trials, where the two give a question's answer from its number."""

    def ask(numbers):
        return [Signs(new(number), "") for number in numbers]

    def trial(first):
        witnesses = (Witness(number, Signs(saved(number), "")) for number in range(first, first + 200))
        return examine(witnesses, ask).is_another_model

    return sum(map(trial, range(0, 200 * trials, 200))) / trials


@pytest.mark.parametrize("jitter", [0.02, 0.1, 0.2, 0.5])
def test_jitter_is_hardly_ever_taken_for_another_model(jitter):
    chance = random.Random(0)

    def answer(number):
        return chance.random() < jitter

    assert refusals(answer, answer, 3000) <= 0.002


@pytest.mark.parametrize(("changed", "power"), [(0.25, 0.9), (0.5, 0.995)])
def test_weights_that_change_many_replies_are_found(changed, power):
    chance, answers = random.Random(0), {}
    assert refusals(lambda _: False, lambda n: answers.setdefault(n, chance.random() < changed), 1000) >= power
