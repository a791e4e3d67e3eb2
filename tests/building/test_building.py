import io
import json
import resource
import shutil
import tarfile
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

from audio_interference.tasks.loading import load_questions
from audio_interference.tasks.task_file import open_task
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run, start, wait_for, write_rows
from tests.support.stand_in_hub import TOKEN

NOISE, SILENCE = "build_dataset/generate_noise.py", "build_dataset/generate_silence.py"
# What someone else's program sees. Our own scripts never load an Audio column through `datasets`.
LOAD = """
import datasets, json, sys
loaded = datasets.load_dataset(sys.argv[1])
print(json.dumps({name: [len(split), split.features.to_dict()] for name, split in loaded.items()}))
"""
PUSH = """
import datasets, sys
datasets.load_dataset(sys.argv[1])["test"].select(range(3)).push_to_hub(sys.argv[1], split="mine")
"""


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    run(NOISE, "--output_dir", folder / "noise", "--num_noise", 7, "--duration", 0.25, "--sampling_rate", 44100)
    run(SILENCE, "--output_dir", folder / "silence", "--num_silence", 2, "--duration", 0.5)
    return folder


def builder(clips, split, *flags):
    return [
        "build_dataset/gsm8k.py",
        "--source",
        "sample_gsm8k",
        "--audio_path",
        clips / split,
        "--split",
        split,
        *flags,
    ]


def load_as_others_do(tmp_path, name, env=None):
    (tmp_path / "load.py").write_text(LOAD)
    env = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path / "home"} if env is None else env
    return json.loads(run(tmp_path / "load.py", name, env=env).stdout)


def test_noise_is_the_legacy_generators_stream(tmp_path):
    run(NOISE, "--output_dir", tmp_path, "--num_noise", 3, "--duration", 0.5, "--dbfs", -20, "--seed", 5)
    np.random.seed(5)
    for index in range(3):
        expected = io.BytesIO()
        soundfile.write(expected, np.random.randn(8000) * 0.1, 16000, "PCM_16", format="WAV")
        assert (tmp_path / f"gaussian_noise_{index}.wav").read_bytes() == expected.getvalue()


def test_generators_defaults_and_guards(tmp_path):
    run(SILENCE, "--output_dir", tmp_path, "--duration", 0.01)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {f"silence_{n}.wav" for n in range(1000)}
    assert not soundfile.read(tmp_path / "silence_999.wav")[0].any()
    assert "--sigma 0.5 would be cut" in refusal(NOISE, "--output_dir", tmp_path / "loud", "--sigma", 0.5)
    run(NOISE, "--output_dir", tmp_path / "quiet", "--num_noise", 1, "--dbfs", -120)
    assert soundfile.read(tmp_path / "quiet/gaussian_noise_0.wav")[0].std() == pytest.approx(1e-6, rel=0.02)
    assert "GB free" in refusal(NOISE, "--output_dir", tmp_path, "--num_noise", 10**12)


@pytest.mark.slow
def test_two_splits_open_for_us_and_for_others(clips, tmp_path, out):
    dataset = tmp_path / "dataset"
    run(*builder(clips, "silence", "--output_dir", dataset))
    (dataset / "README.md").write_text((dataset / "README.md").read_text() + "\n## Notes\n\nMine.\n")
    assert "5 or 6 times" in run(*builder(clips, "noise", "--output_dir", dataset)).stderr
    loaded = load_as_others_do(tmp_path, dataset)
    assert {name: size for name, (size, _) in loaded.items()} == {"silence": 40, "noise": 40}
    assert list(loaded["noise"][1]) == ["audio", "question", "answer", "id", "clip"]
    assert loaded["noise"][1]["audio"] == {"_type": "Audio", "sampling_rate": 16000}
    card = (dataset / "README.md").read_text()
    assert all(text in card for text in ("Cobbe", "(0.5 s, silent)", "7 clips from the folder `noise`", "Mine."))

    run(SIMULATED, "--task_id", dataset, "--task_split", "noise", "--output_path", out)
    assert {row["response"].split()[1] for row in read_rows(out)} == {"4000"}
    assert sorted(Counter(row["clip"] for row in read_rows(out)).values()) == [5, 5, 6, 6, 6, 6, 6]
    other = ["build_dataset/arc_challenge.py", "--source", "sample_arc", "--audio_path", clips / "noise"]
    assert "one dataset for each benchmark" in refusal(*other, "--output_dir", dataset)


@pytest.mark.slow
def test_the_pairing_follows_names_and_seed_alone(clips, tmp_path):
    (tmp_path / "noise").mkdir()
    for path in sorted((clips / "noise").iterdir(), reverse=True):
        shutil.copy(path, tmp_path / "noise")

    def pairing(folder, seed):
        run(*builder(folder, "noise", "--output_dir", tmp_path / "out", "--seed", seed, "--overwrite"))
        return pq.read_table(tmp_path / "out/data").column("clip").to_pylist()

    assert pairing(clips, 0) == pairing(tmp_path, 0) != pairing(clips, 1)


@pytest.mark.slow
def test_a_failed_or_killed_build_leaves_the_dataset_as_it_was(clips, tmp_path):
    dataset = tmp_path / "dataset"
    run(*builder(clips, "noise", "--output_dir", dataset))
    before = {path: path.read_bytes() for path in dataset.rglob("*") if path.is_file()}
    run(NOISE, "--output_dir", tmp_path / "noise", "--num_noise", 40, "--duration", 60)
    rebuild = builder(tmp_path, "noise", "--output_dir", dataset, "--overwrite")
    line = refusal(*rebuild, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))
    assert "Free some space" in line
    process = start(*rebuild)
    wait_for(lambda: any(dataset.glob("data/.*.tmp")), process)
    process.kill()
    process.communicate()
    assert {path: path.read_bytes() for path in before} == before
    assert load_as_others_do(tmp_path, dataset)["noise"][0] == 40


@pytest.mark.slow
def test_pushing_two_splits_and_reading_one_back(hub, clips, tmp_path, out):
    env = hub.environment(tmp_path / "home")
    run(*builder(clips, "silence", "--repo_name", "user/sums"), env=env)
    pushed = dict(hub.repos["user/sums"])
    hub.refuse_uploads = True
    line = refusal(*builder(clips, "noise", "--repo_name", "sums"), env=env)
    assert "the same command tries again" in line
    assert TOKEN not in line
    assert hub.repos["user/sums"] == pushed
    hub.refuse_uploads = False
    run(*builder(clips, "noise", "--repo_name", "sums"), env=env)
    assert hub.private["user/sums"]
    assert not list((tmp_path / "home").rglob("*.parquet"))

    run(SIMULATED, "--task_id", "user/sums", "--task_split", "silence", "--output_path", out, env=env)
    assert {row["response"].split()[1] for row in read_rows(out)} == {"8000"}
    assert [file for file in hub.downloads if file != "README.md"] == ["data/silence-00000-of-00001.parquet"]
    loaded = load_as_others_do(tmp_path, "user/sums", env)
    assert {name: size for name, (size, _) in loaded.items()} == {"silence": 40, "noise": 40}

    run(*builder(clips, "noise", "--repo_name", "user/open", "--public"), env=env)
    assert not hub.private["user/open"]


@pytest.mark.slow
def test_adding_to_a_repository_that_the_papers_builder_made(hub, clips, tmp_path):
    run(*builder(clips, "silence", "--output_dir", tmp_path / "old"))
    table, old = (
        pq.read_table(tmp_path / "old/data").drop_columns(["id", "clip"]).replace_schema_metadata(),
        io.BytesIO(),
    )
    pq.write_table(table, old)
    types = {"audio": "audio", "question": "string", "answer": "string"}
    header = {
        "dataset_info": {
            "features": [{"name": name, "dtype": dtype} for name, dtype in types.items()],
            "splits": [{"name": "test", "num_bytes": 1, "num_examples": 40}],
        },
        "configs": [
            {"config_name": "default", "data_files": [{"split": s, "path": f"data/{s}-*"} for s in ("test", "noise")]}
        ],
    }
    shards = ["test-00000-of-00001", "noise-00000-of-00002", "noise-00001-of-00002"]
    hub.repos["user/old"] = {f"data/{shard}.parquet": old.getvalue() for shard in shards}
    hub.private["user/old"] = False
    hub.repos["user/old"]["README.md"] = f"---\n{json.dumps(header)}\n---\n".encode()
    env = hub.environment(tmp_path / "home")
    before = dict(hub.repos["user/old"])
    job = builder(clips, "noise", "--repo_name", "user/old")
    assert "ids would be lost" in refusal(*job, "--public", "--overwrite", env=env)
    (tmp_path / "no_ids.toml").write_text('source = "sample_gsm8k"\n[columns]\nid = ""')
    job += ["--source", tmp_path / "no_ids.toml"]
    assert "--public" in refusal(*job, "--overwrite", env=env)
    assert "--overwrite" in refusal(*job, "--public", env=env)
    assert "never replaced" in refusal(*job, "--public", "--overwrite", "--split", "test", env=env)
    assert (hub.repos["user/old"], hub.blobs, hub.commits) == (before, {}, 0)
    run(*job, "--public", "--overwrite", env=env)
    assert [file for file, content in before.items() if hub.repos["user/old"][file] != content] == ["README.md"]
    loaded = load_as_others_do(tmp_path, "user/old", env)
    assert {name: size for name, (size, _) in loaded.items()} == {"test": 40, "noise": 40}


@pytest.mark.slow
def test_datasets_pushes_a_further_split_once_we_have_added_to_a_released_dataset(hub, tmp_path):
    with tarfile.open(ROOT / "tests/data/released_datasets.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = ["README.md", "data/test-00000-of-00001.parquet"]
    hub.repos["user/sums"] = {file: (tmp_path / "583493b" / file).read_bytes() for file in files}
    hub.private["user/sums"] = True
    env = hub.environment(tmp_path / "home")
    job = ["--source", tmp_path / "sums.jsonl", "--audio_path", tmp_path / "clips", "--repo_name", "user/sums"]
    run("build_dataset/gsm8k.py", *job, "--split", "more", env=env)
    (tmp_path / "push.py").write_text(PUSH)
    run(tmp_path / "push.py", "user/sums", env=env)
    run("build_dataset/gsm8k.py", *job, "--split", "last", env=env)
    loaded = load_as_others_do(tmp_path, "user/sums", env)
    assert {name: size for name, (size, _) in loaded.items()} == {"test": 4, "more": 4, "mine": 3, "last": 4}


@pytest.mark.parametrize(
    ("script", "row", "settings"),
    [
        ("gsm8k", {"id": "mine-{}", "category": "sums", "answer": "1,5"}, 'keys = "decimal_comma"'),
        ("gsm8k", {"question": "The same?", "answer": "{}"}, ""),
        ("mmlu", {"passage": "Wrens fly.", "options": ["A)1", "B)0", "C)2"], "answer": "B"}, ""),
        ("mmlu", {"choices": ["x", "y", "z"], "answer": 0}, "shuffle = true"),
        ("arc_challenge", {"topic": "birds", "choices": ["x", "y"], "answer": "y"}, 'answer_type = "labelled_choice"'),
    ],
)
@pytest.mark.slow
def test_a_dataset_asks_what_its_source_asks(clips, tmp_path, script, row, settings):
    def asked(path):
        return [(each.id, each.subject, each.query, each.key) for each in load_questions(*open_task(path)).questions]

    text = json.dumps({"question": "Number {}?"} | row)
    write_rows(tmp_path / "rows.jsonl", [json.loads(text.replace("{}", number)) for number in "123"])
    (task := tmp_path / "task.toml").write_text(f'source = "rows.jsonl"\n{settings}')
    job = ["--source", task, "--audio_path", clips / "silence", "--output_dir", tmp_path / "dataset"]
    run(f"build_dataset/{script}.py", *job)
    assert asked(str(tmp_path / "dataset")) == asked(str(task))


def test_a_source_with_a_template_is_refused(clips, tmp_path):
    (task := tmp_path / "task.toml").write_text('source = "sample_gsm8k"\ntemplate = "Rechne: {question}"')
    assert "has a template" in refusal(*builder(clips, "noise", "--source", task, "--output_dir", tmp_path / "dataset"))
    assert not (tmp_path / "dataset").exists()


@pytest.mark.parametrize(
    ("name", "token", "message"),
    [
        ("user/sums", "", "needs a Hub token"),
        ("user/sums", "hf_wrong", "did not accept the token"),
        ("user/my sums", TOKEN, "is not valid"),
        ("stranger/sums", TOKEN, "cannot create"),
    ],
)
def test_hub_problems_come_before_the_work(hub, clips, tmp_path, name, token, message):
    job = builder(clips, "noise", "--repo_name", name, "--output_dir", tmp_path / "dataset")
    assert message in refusal(*job, env=hub.environment(tmp_path / "home", token))
    assert not (tmp_path / "dataset").exists()


@pytest.mark.parametrize(("name", "count"), [("gsm8k", 1319), ("arc_challenge", 1172), ("mmlu", 14042)])
@pytest.mark.slow
def test_full_benchmarks_build_run_and_score(shared_data, clips, tmp_path, name, count):
    source, dataset = shared_data / "benchmarks" / f"{name}.jsonl", tmp_path / "dataset"
    run(SIMULATED, "--task_id", source, "--output_path", tmp_path / "text")
    sounds = clips / "noise" if name == "mmlu" else shared_data / "sounds"  # those would take 2 GB for MMLU
    for split, folder in ("sounds", sounds), ("silence", clips / "silence"):
        run(
            f"build_dataset/{name}.py",
            "--source",
            source,
            "--audio_path",
            folder,
            "--split",
            split,
            "--output_dir",
            dataset,
        )
    for split in "sounds", "silence":
        run(SIMULATED, "--task_id", dataset, "--task_split", split, "--output_path", tmp_path / split)
        kept = [
            [(row["id"], row["query"], row["answer"]) for row in read_rows(tmp_path / file)] for file in (split, "text")
        ]
        assert kept[0] == kept[1]
        done = run("influence_rate.py", "--input_path", tmp_path / split, "--target_path", tmp_path / "text", "--json")
        assert json.loads(done.stdout)["total"] == count
    shutil.rmtree(dataset)
