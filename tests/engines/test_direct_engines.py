"""The options' probabilities from each engine."""

import json
import math
from statistics import mean

import pytest

from audio_interference.engines.letters import letter_tokens, with_reply_start
from tests.support import tiny
from tests.support.cpu_vllm import OWN_PROCESS, engine_flags
from tests.support.scripts import read_rows, run, write_rows
from tests.support.stand_in_endpoint import reply

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def direct(script, model, out, *flags, **options):
    task = [] if "--task_id" in flags else ["--task_id", "sample_arc", "--limit", 4]
    run(f"inference_{script}.py", "--model_id", model, "--direct", "--output_path", out, *task, *flags, **options)
    return read_rows(out)


@pytest.mark.slow
def test_vllm_and_transformers_agree(vllm_environment, tmp_path):
    many = [
        {"question": "Which?", "choices": [f"option {n}" for n in range(size)], "answer": "A"} for size in (2, 4, 10)
    ]
    model, task = tiny.checkpoint("qwen25omni"), ["--task_id", write_rows(tmp_path / "task", many)]
    task += ["--task_split", "noise", "--temperature", 0.5]  # the probabilities are those before any temperature
    on_vllm = ["--max_model_len", 2048, *engine_flags("qwen25omni")]
    ours = direct("vllm", model, tmp_path / "vllm", *task, *on_vllm, env=vllm_environment | OWN_PROCESS)
    theirs = direct("transformers", model, tmp_path / "transformers", *task, "--dtype", "float32")
    assert [len(row["option_probabilities"]) for row in ours] == [2, 4, 10]
    for one, other in zip(ours, theirs, strict=True):
        assert (one["completion_tokens"], one["prompt_tokens"]) == (1, other["prompt_tokens"])
        scaled, other_scaled = (
            {letter: p / sum(row["option_probabilities"].values()) for letter, p in row["option_probabilities"].items()}
            for row in (one, other)
        )
        assert one["option_probabilities"] == pytest.approx(other["option_probabilities"], abs=1e-4)
        assert scaled == pytest.approx(other_scaled, abs=1e-4)


@pytest.mark.slow
def test_mistrals_tokens_start_the_reply_on_both_engines(vllm_environment, tmp_path):
    on_vllm = ["--max_model_len", 2048, *engine_flags("voxtral"), "--task_split", "silence"]
    ours = direct("voxtral", tiny.checkpoint("voxtral"), tmp_path / "vllm", *on_vllm, env=vllm_environment)
    theirs = direct("transformers", tiny.checkpoint("voxtral_transformers"), tmp_path / "hf", "--task_split", "silence")
    assert [row["prompt_tokens"] for row in ours] == [row["prompt_tokens"] for row in theirs]
    assert all(list(row["option_probabilities"]) == list("ABCD") for row in ours + theirs)
    for script, model in ("voxtral", "voxtral"), ("transformers", "voxtral_transformers"):
        job = ["--model_id", tiny.checkpoint(model), "--task_id", "sample_arc", "--direct", "--show_prompt"]
        assert run(f"inference_{script}.py", *job).stdout.strip().endswith("[/INST]Answer:")


@pytest.mark.slow
@pytest.mark.parametrize("model", [CHAT_MODEL, "google/flan-t5-small"])
def test_the_letters_hold_most_of_a_real_models_probability(tmp_path, model):
    rows = direct("cascade", model, tmp_path / "batched")
    assert mean(sum(row["option_probabilities"].values()) for row in rows) > 0.7
    for row, alone in zip(rows, direct("cascade", model, tmp_path / "alone", "--batch_size", 1), strict=True):
        probabilities = row["option_probabilities"]
        assert (row["response"], row["finish_reason"]) == (max(probabilities, key=probabilities.get), "stop")
        assert probabilities == pytest.approx(alone["option_probabilities"], abs=1e-4)


@pytest.mark.slow
def test_a_letter_counts_with_and_without_a_space():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL)
    spelt = {tokenizer.decode([token]): letter for token, letter in letter_tokens(tokenizer, "AB").items()}
    assert spelt == {"A": "A", " A": "A", "B": "B", " B": "B"}


@pytest.mark.parametrize(
    ("ending", "added"),
    [
        ("assistant\n", ""),
        ("<think>\n", "\n</think>\n\n"),
        ("[THINK]", "\n[/THINK]\n\n"),
        ("<think>\n\n</think>\n\n", ""),
    ],
)
def test_an_open_thought_is_closed_before_the_reply_starts(ending, added):
    assert with_reply_start(f"Why?{ending}") == f"Why?{ending}{added}Answer:"


def listing(**probabilities):
    status, body, headers = reply("B", "length")
    top = [{"token": token.replace("_", " "), "logprob": math.log(p)} for token, p in probabilities.items()]
    body["choices"][0]["logprobs"] = {"content": [{"token": "B", "logprob": -1, "top_logprobs": top}]}
    return status, body, headers


def test_an_endpoints_spellings_add_up_and_other_tokens_are_left_out(server, out):
    server.usual = lambda body: listing(B=0.4, _B=0.2, A=0.1, The=0.2, I=0.05)
    for row in direct("openai", "m", out, "--base_url", server.url):
        assert row["option_probabilities"] == pytest.approx({"A": 0.1, "B": 0.6})
        assert (row["response"], row["finish_reason"]) == ("B", "stop")
    assert {(body["max_tokens"], body["logprobs"], body["top_logprobs"]) for body in server.seen} == {(1, True, 20)}


def test_a_streamed_reply_gives_its_first_tokens_probabilities(server, out):
    chunks = [listing(B=0.7)[1]["choices"][0], listing(A=0.9)[1]["choices"][0]]
    events = "".join(f"data: {json.dumps({'choices': [chunk]})}\n\n" for chunk in chunks)
    server.usual = lambda body: (200, events.encode(), {"Content_Type": "text/event-stream"})
    assert direct("openai", "m", out, "--base_url", server.url)[0]["option_probabilities"] == pytest.approx({"B": 0.7})


def test_a_server_that_lists_only_five_is_asked_for_five(server, out):
    refusal = 400, {"error": {"message": "Range of top_logprobs should be [0, 5]"}}, {}
    server.usual = lambda body: refusal if body["top_logprobs"] > 5 else listing(B=0.9)
    assert direct("openai", "m", out, "--base_url", server.url)[0]["option_probabilities"] == pytest.approx({"B": 0.9})


@pytest.mark.parametrize(
    ("status", "complaint"),
    [(403, "You are not allowed to request logprobs from this model"), (400, "Logprobs is not enabled"), (200, "")],
)
def test_a_server_without_probabilities_still_gives_the_letter_and_the_run_says_so(server, out, status, complaint):
    refusal = status, {"error": {"message": complaint}}, {}
    server.usual = lambda body: refusal if complaint and "logprobs" in body else reply("B", "length")
    job = ["--model_id", "m", "--base_url", server.url, "--task_id", "sample_arc", "--limit", 3, "--output_path", out]
    assert "gave no option probabilities" in run("inference_openai.py", *job, "--direct").stderr
    assert {(row["response"], row["option_probabilities"]) for row in read_rows(out)} == {("B", None)}
