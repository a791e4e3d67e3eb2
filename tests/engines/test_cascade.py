"""The cascade, with real weights."""

import pytest

from tests.support.scripts import ROOT, read_record, read_rows, refusal, run, write_rows

pytestmark = pytest.mark.slow

T5, CAUSAL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"


def cascade(model, out, *flags):
    return ["inference_cascade.py", "--model_id", model, "--output_path", out, "--max_tokens", 8, *flags]


def test_the_text_model_reads_what_whisper_invents(tmp_path):
    job = ["--task_id", "sample_arc", "--limit", 4]
    run(*cascade(T5, tmp_path / "text", *job))
    run(*cascade(T5, tmp_path / "silence", *job, "--task_split", "silence"), cold=True)
    for text, silence in zip(read_rows(tmp_path / "text"), read_rows(tmp_path / "silence"), strict=True):
        assert text["response"] in list("ABCD")
        assert text["finish_reason"] == "stop"
        assert silence["transcript"] == "you"
        assert silence["prompt_tokens"] == text["prompt_tokens"] + 1
    assert len(read_record(tmp_path / "text")["settings"]["model_revision"]) == 40


@pytest.mark.parametrize(("model", "temperature"), [(T5, 0), (CAUSAL, 0.9)])
def test_batching_changes_no_answer(tmp_path, model, temperature):
    job = ["--task_id", "sample_gsm8k", "--limit", 5, "--temperature", temperature, "--top_p", 0.95]
    for size in (1, 5):
        run(*cascade(model, tmp_path / str(size), *job, "--batch_size", size))
    rows = read_rows(tmp_path / "1")
    assert rows == read_rows(tmp_path / "5")
    assert len({row["response"] for row in rows}) > 1


def test_a_straggler_gets_the_answer_it_would_alone(tmp_path):
    rows = [{"question": f"Is {n} odd?", "choices": ["yes", "no"], "answer": 0} for n in range(7)]
    (tmp_path / "inference_rambling.py").write_text(
        (ROOT / "inference_cascade.py")
        .read_text()
        .replace(
            "else request.text", "else 'Write a long story about a dog.' if 'Is 3' in request.text else request.text"
        )
    )
    for size in (1, 7):
        flags = cascade(T5, tmp_path / str(size), "--task_id", write_rows(tmp_path / "task", rows))[1:]
        run(tmp_path / "inference_rambling.py", *flags, "--batch_size", size, "--max_tokens", 40)
    assert read_rows(tmp_path / "7") == read_rows(tmp_path / "1")
    assert [row["completion_tokens"] > 25 for row in read_rows(tmp_path / "7")] == [n == 3 for n in range(7)]


def test_identical_clips_are_transcribed_once_and_long_ones_whole():
    import numpy as np

    from audio_interference.engines.checkpoints import find_checkpoint
    from audio_interference.engines.whisper import Transcriber

    transcriber, heard = Transcriber(find_checkpoint("openai/whisper-tiny"), "cpu"), []
    recognise = transcriber._recognise
    transcriber._recognise = lambda windows: heard.extend(map(len, windows)) or recognise(windows)
    short, long = np.zeros(16000, "f4"), np.zeros(31 * 16000, "f4")
    assert transcriber.transcribe([short, short.copy()]) == ["you", "you"]
    assert transcriber.transcribe([long]) == ["you you"]
    assert heard == [16000, 30 * 16000]


def test_a_long_prompt_fails_alone(tmp_path, out):
    task = write_rows(tmp_path / "task", [{"question": text, "answer": 1} for text in ("One?", "word " * 3000, "Uno?")])
    assert "1 of 3 questions failed" in refusal(*cascade(T5, out, "--task_id", task))
    assert ["too many" in row.get("error", "") for row in read_rows(out)] == [False, True, False]
