import json

import pytest

from tests.support.question_files import CHOICE, SUMS, ask, parquet
from tests.support.scripts import SIMULATED, read_record, read_rows, refusal, write_rows

# Written out apart from the product's own constants.
NUMBER = (
    "Answer the following question. The last line of your response should be of the following format: "
    "'Answer: ...'. Think step by step before answering.\n\nQuestion: {}\n"
)


def protocol_query(name, row):
    if name == "gsm8k":
        return NUMBER.format(row["question"])
    letters, options = ("ABCD", row["choices"]) if name == "mmlu" else ("ABCDE", row["choices"]["text"])
    listed = "".join(f"\n{letters[index]}) {option}" for index, option in enumerate(options))
    return CHOICE.format(letters) + row["question"].strip() + "\n" + listed


@pytest.mark.parametrize(("name", "count"), [("gsm8k", 1319), ("mmlu", 14042), ("arc_challenge", 1172)])
@pytest.mark.slow
def test_every_benchmark_row_follows_the_protocol(shared_data, out, name, count):
    path = shared_data / "benchmarks" / f"{name}.jsonl"
    rows = ask(path, out)
    assert len({row["id"] for row in rows}) == count
    for row, source in zip(rows, read_rows(path), strict=True):
        assert row["query"] == protocol_query(name, source)
        assert row["choices"] == source.get("choices", "")
        assert row["answer"] == source.get("answer", source.get("answerKey"))
        assert (row["subject"], row["task"], row["prompt"]) == (source.get("subject", ""), "", "")


@pytest.mark.parametrize("task", ["sample_arc", "sample_gsm8k"])
def test_bundled_questions_with_the_mitigation_prompt(task, out):
    rows = ask(task, out, "--mitigate_prompt")
    assert len(rows) == 40
    start = "Focus on the text or audio that contains useful information.\nAnswer the following"
    assert all(row["query"].startswith(start) for row in rows)


def test_columns_decide_the_task_and_ten_options_work(tmp_path, out):
    rows = [{"question": "Pick nine.", "choices": list("0123456789"), "answer": 9}]
    (row,) = ask(write_rows(tmp_path / "gsm8k_arc.jsonl", rows), out)
    assert row["query"].startswith(CHOICE.format("ABCDEFGHIJ"))
    assert row["query"].endswith("\nJ) 9")


def test_files_and_folders_give_the_same_rows(tmp_path):
    import datasets

    (tmp_path / "plain" / "data").mkdir(parents=True)
    (tmp_path / "plain/data/test-00000-of-00002.parquet").write_bytes(parquet(SUMS[:4]))
    (tmp_path / "plain/data/test-00001-of-00002.parquet").write_bytes(parquet(SUMS[4:]))
    (tmp_path / "plain/data/train-00000-of-00001.parquet").write_bytes(parquet(SUMS[:1]))
    (tmp_path / "one.parquet").write_bytes(parquet(SUMS))
    datasets.DatasetDict(test=datasets.Dataset.from_list(SUMS)).save_to_disk(tmp_path / "saved")
    expected = ask(write_rows(tmp_path / "one.jsonl", SUMS), tmp_path / "expected.jsonl")
    for name in ("plain", "one.parquet", "saved"):
        assert ask(tmp_path / name, tmp_path / f"{name}.out") == expected


def test_limit_is_spread_and_ignores_the_seed(tmp_path):
    task = write_rows(tmp_path / "sums.jsonl", SUMS)
    for seed in (0, 1):
        rows = ask(task, tmp_path / f"{seed}.jsonl", "--limit", 2, "--seed", seed)
        assert [row["answer"] for row in rows] == ["#### 3", "#### 8"]


def test_benchmark_names_fetch_only_the_test_split_and_then_work_offline(hub, tmp_path, out):
    files = [{"split": split, "path": f"main/{split}-*"} for split in ("train", "test")]
    configs = [{"config_name": "socratic", "data_files": "socratic/*"}, {"config_name": "main", "data_files": files}]
    hub.repos["openai/gsm8k"] = {
        "README.md": f"---\n{json.dumps({'configs': configs})}\n---\n".encode(),
        "main/train-00000-of-00001.parquet": parquet(SUMS[:1]),
        "main/test-00000-of-00001.parquet": parquet(SUMS),
        "socratic/test-00000-of-00001.parquet": parquet(SUMS[:2]),
    }
    env = hub.environment(tmp_path / "home")
    rows = ask("gsm8k", out, "--task_split", "noise", env=env)
    assert len(rows) == 10
    assert hub.downloads == ["README.md", "main/test-00000-of-00001.parquet"]
    assert read_record(out)["dataset_revision"] == hub.commit("openai/gsm8k")
    offline = env | {"HF_HUB_OFFLINE": 1}
    assert ask("gsm8k", tmp_path / "offline.jsonl", "--task_split", "noise", env=offline) == rows


def test_the_authors_datasets_by_bare_name(hub, tmp_path, out):
    import numpy as np

    from audio_interference.audio.codec import encode_wav

    def split(seconds):
        return parquet(
            [row | {"audio": {"bytes": encode_wav(np.zeros(16000 * seconds)), "path": None}} for row in SUMS]
        )

    hub.repos["lca0503/audio_interference_gsm8k"] = {
        "data/silence-00000-of-00001.parquet": split(1),
        "data/fsd-00000-of-00001.parquet": split(2),
    }
    env = hub.environment(tmp_path / "home")
    flags = ["--task_split", "fsd", "--task_type", "text_bench_interference"]
    assert all("heard 32000" in row["response"] for row in ask("audio_interference_gsm8k", out, *flags, env=env))
    assert hub.downloads == ["data/fsd-00000-of-00001.parquet"]

    missing = ["--task_id", "audio_interference_gsm8k", "--task_split", "noise", "--output_path", tmp_path / "n"]
    assert "no split noise. Use fsd, silence" in refusal(SIMULATED, *missing, env=env)
    assert "neither a local path nor a dataset" in refusal(SIMULATED, "--task_id", "a/b", "--output_path", out, env=env)


def test_a_text_only_run_decodes_no_audio(tmp_path, out):
    path = tmp_path / "broken.parquet"
    path.write_bytes(parquet([row | {"audio": {"bytes": b"not audio", "path": None}} for row in SUMS]))
    assert all("heard nothing" in row["response"] for row in ask(path, out))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"answer": 1}, "no `question`"),
        ({"question": "?"}, "no `answer`"),
        ({"question": "?", "answer": "Paris"}, "Give a number"),
        ({"question": "?", "choices": ["a", "b"], "answer": 2}, "an index from 0 to 1"),
        ({"question": "?", "choices": list("abcdefghijk"), "answer": 2}, "11 options"),
        ({"question": "?", "choices": ["a", "b"], "answer": 0}, "one kind a file"),
        ({"question": "?", "answer": 1, "id": "first"}, "used twice"),
    ],
)
def test_a_bad_row_is_named(tmp_path, out, row, message):
    path = write_rows(tmp_path / "bad.jsonl", [SUMS[0] | {"id": "first"}, row])
    line = refusal(SIMULATED, "--task_id", path, "--output_path", out)
    assert f"{path}, line 2" in line
    assert message in line


@pytest.mark.parametrize(
    ("flags", "message", "status"),
    [
        (["--task_id", "gsm8"], "Did you mean gsm8k?", 1),
        (["--task_id", "data/none.jsonl"], "no such file", 1),
        (["--task_split", "nois"], "Did you mean noise?", 1),
        (["--task_split", "noise:db=-20"], "no setting 'db'", 1),
        (["--task_split", "noise:duration=nan"], "as a number from", 1),
        (["--task_split", "clips:path=/no/such"], "not a folder", 1),
        (["--task_type", "text_bench_interference"], "needs --task_split", 1),
        (["--num_samples", 4], "--temperature 0.5", 1),
        (["--temprature", 1], "the nearest is --temperature", 2),
        (["--limit", 0], "--limit: expected a whole number", 2),
    ],
)
def test_bad_flags_are_refused_before_the_model_loads(tmp_path, out, flags, message, status):
    env = {"SIM_LOG": tmp_path / "log"}
    assert message in refusal(
        SIMULATED, "--task_id", "sample_arc", "--output_path", out, *flags, env=env, status=status
    )
    assert not env["SIM_LOG"].exists()
