"""What was cut, broken off, failed or never asked is unknown, and never evidence that nothing happened."""

import json
from argparse import Namespace
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from audio_interference.analysis.aggregates import Aggregate, pooled
from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.comparing.per_question import PerQuestion, difference, share, trend
from audio_interference.engines.vllm.backend import Vllm
from tests.support.planted import sums
from tests.support.scripts import SIMULATED, read_record, read_rows, refusal, run, write_rows
from tests.support.stand_in_endpoint import reply

SCRIPT = """
import os
from audio_interference.inference import Backend, Completion, Model, main

class Thinker(Backend):
    def load(self, options):
        return self

    def generate(self, requests):
        for count, request in enumerate(list(requests)):
            if str(count) == os.environ.get("DIE_AT"):
                os._exit(1)
            with open(os.environ["LOG"], "a") as log:
                print(request.id, file=log)
            reason = "length" if "0 + 1" in request.text and request.sampling.max_tokens < 2000 else "stop"
            if "is 7 +" in request.text:
                reason = os.environ.get("SEVEN", reason)
            error = "too long" if request.sampling.max_tokens > 9000 else None
            reason = None if os.environ.get("MUTE") else reason
            yield Completion(id=request.id, text="Answer: A", finish_reason=reason, error=error)

MODEL = Model(model_id="thinker", backend=Thinker())
if __name__ == "__main__":
    main(MODEL)
"""


@pytest.fixture
def thinker(tmp_path, out):
    """Of 30 questions, 3 need 2,000 tokens. A call gives the requests that were made, and the standard error."""
    script, log, task = tmp_path / "inference_thinker.py", tmp_path / "log", sums(tmp_path / "sums.jsonl", 30)
    script.write_text(SCRIPT)

    def call(*flags, status=0, sweep=False, **env):
        log.write_text("")
        job = [script, "--task_id", task, "--output_path", out]
        if sweep:
            job = ["sweep.py", "--models", script, "--tasks", task, "--output_dir", out.parent]
        done = run(*job, *flags, status=status, env={"LOG": log, **env})
        return log.read_text().split(), done.stderr

    return call


def test_a_higher_cap_asks_only_the_cut_answers_even_across_a_kill(thinker, out):
    thinker()
    before = out.read_bytes()
    assert thinker("--max_tokens", 512, status=1)[0] == []
    assert len(thinker("--max_tokens", 9999, status=1)[0]) == 3  # a cap that the model refuses replaces nothing
    assert out.read_bytes() == before and not Path(f"{out}.partial").exists()
    first, second = thinker("--max_tokens", 2048, status=1, DIE_AT=1)[0], thinker("--max_tokens", 2048)[0]
    assert (len(first), len(second), len({*first, *second})) == (1, 2, 3)
    assert [row["finish_reason"] for row in read_rows(out)] == ["stop"] * 30
    assert thinker("--max_tokens", 4096)[0] == []
    assert read_record(out)["settings"]["max_tokens"] == 4096


def test_a_cut_vote_is_asked_again(thinker):
    vote = ["--num_samples", 4, "--temperature", 1, "--early_stop"]
    thinker(*vote)
    assert len({each.rpartition("#")[0] for each in thinker(*vote, "--max_tokens", 2048)[0]}) == 3


def test_without_finish_reasons_the_cap_stays(thinker):
    thinker(MUTE=1)
    asked, said = thinker("--max_tokens", 2048, status=1, MUTE=1)
    assert not asked and "finish_reason" in said


@pytest.mark.slow
def test_a_sweep_raises_its_cap_and_names_the_cells_that_stay(thinker, out):
    thinker("--conditions", "noise", "silence", sweep=True)
    asked, said = thinker("--conditions", "noise", "--max_tokens", 2048, sweep=True)
    assert len(asked) == 9 and "silence_sums.jsonl is not in this grid" in said
    assert len(thinker("--conditions", "silence", "--max_tokens", 2048, sweep=True)[0]) == 3
    assert thinker("--conditions", "noise", "silence", "--max_tokens", 4096, sweep=True)[0] == []
    analysis = analyse_folder(out.parent)
    assert not analysis.gaps and len(analysis.overview.rows) == 1


@pytest.mark.parametrize("in_script", [True, False])
def test_a_longer_context_may_not_move_positions(tmp_path, in_script):
    def adds_room(backend, earlier, now, folder=tmp_path):
        return backend.only_adds_room("max_model_len", earlier, Namespace(model_id=str(folder), max_model_len=now))

    assert adds_room(Vllm(prompt=str), 4096, 8192) and not adds_room(Vllm(prompt=str), 8192, 4096)
    config = {"original_max_position_embeddings": 4096, "rope_scaling": {"long_factor": [1]}}
    (tmp_path / "config.json").write_text(json.dumps({} if in_script else config))
    phi = Vllm(prompt=str, short_positions=4096 if in_script else None)
    assert [adds_room(phi, *each) for each in [(2048, 4096), (4096, 8192), (8192, 9000)]] == [True, False, True]


def endpoint(server, task, out):
    flags = {"base_url": server.url, "model_id": "m", "task_id": task, "output_path": out}
    return ["inference_openai.py", *(f"--{name}={value}" for name, value in flags.items())]


def test_an_endpoint_that_finishes_its_cut_answers_is_the_same_model(server, tmp_path, out):
    def usual(body):
        is_cut = body["max_completion_tokens"] < 2000 and "5 + 1" not in str(body)
        return reply("Hm", "length") if is_cut else reply()

    server.usual, job = usual, endpoint(server, sums(tmp_path / "sums.jsonl", 30), out)
    run(*job)
    server.seen.clear()
    run(*job, "--max_tokens", 2048)
    assert sum(body["max_completion_tokens"] == 2048 for body in server.seen) == 27


def test_aborted_replies_are_retried_and_then_errors(server, tmp_path, out):
    server.usual = lambda body: reply("Answer: B", "ABORT") if "is 1" in str(body) else reply()
    run(*endpoint(server, sums(tmp_path / "sums.jsonl", 17), out), status=1)
    assert sum("error" in row for row in read_rows(out)) == 8 and len(server.seen) == 9 + 8 * 3


def test_a_backend_that_aborts_and_the_rows_that_releases_kept(thinker, out):
    assert Counter(Counter(thinker(status=1, SEVEN="abort")[0]).values()) == {1: 29, 3: 1}
    rows = read_rows(out)
    assert rows[7].pop("error")
    rows[7] |= {"response": "Answer: B", "finish_reason": "abort"}
    scored = json.loads(run("evaluate.py", "--input_path", write_rows(out, rows), "--json").stdout)
    assert (scored["errors"], scored["accuracy"]) == (1, 1)
    assert len(thinker()[0]) == 1


def written(folder, name, wrong=(), failed=(), clips=None):
    rows = [
        {"id": n, "query": f"{n}?", "answer": "#### 1", "response": f"Answer: {1 + (n in wrong)}"}
        | {"error": "too long" if n in failed else None, "clip": clips and f"clip{n % clips}"}
        for n in range(200)
    ]
    return write_rows(folder / f"{name}gsm8k.jsonl", rows)


@pytest.mark.parametrize(
    ("audio", "interval"),
    [
        ({"failed": range(60)}, (0, 0.3668)),
        ({"wrong": range(0, 200, 10), "clips": 10}, (0, 0.3262)),
        ({"wrong": range(0, 200, 10), "clips": 10, "failed": range(1, 200, 10)}, (0, 0.5016)),
    ],
)
def test_one_interval_everywhere(tmp_path, audio, interval):
    for model in "ab":
        paths = [written(tmp_path / model, "noise_", **audio), written(tmp_path / model, "")]
        paths.append(written(tmp_path / model, "control_"))
    flags = (f"--{name}_path={path}" for name, path in zip(("input", "target", "control"), paths, strict=True))
    scored = json.loads(run("influence_rate.py", *flags, "--json").stdout)
    analysis = analyse_folder(tmp_path)
    (entry,) = analysis.overview.rows[0].entries.values()
    assert scored["influence_rate_ci"] == pytest.approx(interval, abs=1e-4)
    for each in entry.runs[0].estimates["influence_rate"], entry.effect, analysis.rankings[0].models[0].effect:
        assert [each.low, each.high] == pytest.approx(scored["influence_rate_ci"])
    change = Aggregate.by_name(entry.runs).accuracy_change
    assert [change.low, change.high] == pytest.approx(scored["accuracy_change_ci"])
    lost = len(audio.get("failed", ())) / 200
    assert change.low < -lost and scored["excess_ci"][1] > lost and scored["accuracy_ci"][0] < 1 - lost


def test_intervals_and_p_values_hold_for_every_way_that_failures_could_have_gone():
    def column(values, unknown=()):
        left_out = dict.fromkeys(unknown, (0, 1))
        return PerQuestion(np.arange(len(values), dtype=np.uint64), np.array(values, bool), left_out)

    def figures(one, other):
        gap = difference(one, other)
        return share(one.differs_from(other)), gap, pooled([gap] * 9), trend({0: other, 1: one})

    known, other = [1] * 12 + [0] * 28, column([0] * 40 + [1, 1, 0, 0])
    covered = figures(column(known, range(40, 44)), other)
    for rest in product((0, 1), repeat=4):
        for wide, actual in zip(covered, figures(column([*known, *rest]), other), strict=True):
            assert wide.low - 0.003 <= actual.low and actual.high <= wide.high + 0.003
            assert actual.p_value is None or wide.p_value >= min(actual.p_value, 1) - 1e-6
    assert difference(column(known, range(40, 60)), column([0] * 40 + [1] * 20)).p_value == 1


def test_another_models_baseline_and_a_short_file_are_refused(tmp_path):
    def made(name, *flags):
        run(SIMULATED, "--task_id", "sample_arc", "--output_path", tmp_path / name, *flags)
        return tmp_path / name

    noise, text = made("m/noise.jsonl", "--task_split", "noise"), made("m/text.jsonl")
    other, job = made("other.jsonl", "--model_id", "other", "--seed", 1), ["influence_rate.py", "--input_path", noise]
    for flags in ["--target_path", other], ["--target_path", text, "--control_path", other]:
        assert "--allow_other_model" in refusal(*job, *flags)
    run(*job, "--target_path", other, "--allow_other_model")
    for path in noise, text:
        write_rows(path, read_rows(path)[:3])
    for command in [*job, "--target_path", text], ["evaluate.py", "--input_path", noise]:
        assert "--allow_partial" in refusal(*command)
        scored = json.loads(run(*command, "--allow_partial", "--json").stdout)
        assert scored["total"] == 3 and "has 3 rows" in scored["cautions"][0]
    analysis = analyse_folder(tmp_path / "m")
    assert not analysis.runs and len(analysis.gaps) == 2


@pytest.mark.slow
def test_a_pilot_keeps_its_baseline_when_that_grows(thinker, out):
    thinker("--conditions", "noise", "--limit", 20, sweep=True)
    thinker("--conditions", "silence", sweep=True)
    analysis = analyse_folder(out.parent)
    (row,) = analysis.overview.rows
    assert not analysis.gaps and [each.accuracy.total for each in row.runs] == [20, 30]
    assert [bool(each.cautions) for each in row.runs] == [True, False] and row.runs[0].comparison.noise_floor
    (values,) = Aggregate.by_questions(row.runs).averages(lambda run: run.effect)
    assert len(values) == 20
