"""Caches that the real `hf download` and `load_dataset` fill from a stand-in Hub, read with HF_HUB_OFFLINE=1."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.question_files import SUMS, parquet
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run
from tests.support.serving import serving
from tests.support.stand_in_hub import StandInHub

pytestmark = pytest.mark.slow


def card(**header):
    return f"---\n{json.dumps(header)}\n---\n".encode()


def config(name):
    files = [{"split": split, "path": f"{name}/{split}-*"} for split in ("train", "test")]
    return {"config_name": name, "data_files": files}


SIZES = [{"name": "train", "num_examples": 1}, {"name": "test", "num_examples": 10}]
REPOS = {
    "openai/gsm8k": {
        "README.md": card(
            configs=[config("socratic"), config("main")], dataset_info=[{"config_name": "main", "splits": SIZES}]
        ),
        "main/train-00000-of-00001.parquet": parquet(SUMS[:1]),
        "main/test-00000-of-00002.parquet": parquet(SUMS[:4]),
        "main/test-00001-of-00002.parquet": parquet(SUMS[4:]),
        "socratic/train-00000-of-00001.parquet": parquet(SUMS[:1]),
        "socratic/test-00000-of-00001.parquet": parquet(SUMS[:2]),
    },
    "user/desta": {
        "config.json": json.dumps({"llm_model_id": "user/llama", "encoder_model_id": "user/whisper"}).encode(),
        "model.safetensors": b"connector",
    },
    "user/adapted": {"config.json": b"{}", "speech-lora/config.json": b"[]", "speech-lora/weights": b"lora"},
    "user/llama": {"model.safetensors": b"llama"},
    "user/whisper": {"model.safetensors": b"whisper"},
}
LOAD_DATASETS = """
import datasets
datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = datasets.config.USE_PARQUET_EXPORT = False  # these go to other hosts
datasets.load_dataset("openai/gsm8k", "main")
"""


@pytest.fixture(scope="module")
def hub():
    with serving(StandInHub()) as server:
        server.repos |= REPOS
        yield server


def prefetch(hub, home, program, *arguments):
    environment = os.environ | hub.environment(home) | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def offline(hub, home):
    return hub.environment(home) | {"HF_HUB_OFFLINE": 1}


def assert_same_as_online(hub, home, task, folder):
    for name, env in ("offline", offline(hub, home)), ("online", hub.environment(folder / "fresh")):
        run(SIMULATED, "--task_id", task, "--output_path", folder / name, env=env)
    assert len(read_rows(folder / "offline")) == len(SUMS)
    assert read_rows(folder / "offline") == read_rows(folder / "online")
    untimed = {"elapsed_seconds": 0}
    assert read_record(folder / "offline") | untimed == read_record(folder / "online") | untimed


@pytest.mark.parametrize("selection", [[], ["--include", "main/*"]])
def test_a_dataset_from_hf_download(hub, tmp_path, selection):
    prefetch(hub, tmp_path / "home", "hf", "download", "openai/gsm8k", "--repo-type", "dataset", *selection)
    assert_same_as_online(hub, tmp_path / "home", "gsm8k", tmp_path)


def test_a_cache_that_load_dataset_filled_needs_the_printed_command(hub, tmp_path, out):
    prefetch(hub, home := tmp_path / "home", "python", "-c", LOAD_DATASETS)
    line = refusal(SIMULATED, "--task_id", "gsm8k", "--output_path", out, env=offline(hub, home))
    prefetch(hub, home, *line.split("`")[1].split())
    assert_same_as_online(hub, home, "gsm8k", tmp_path)


def test_the_command_in_the_message_fills_the_gap(hub, tmp_path, out):
    home, job = tmp_path / "home", [SIMULATED, "--task_id", "gsm8k", "--output_path", out]
    command = refusal(*job, env=offline(hub, home)).split("`")[1]
    assert command == "hf download openai/gsm8k --repo-type dataset"
    prefetch(hub, home, *command.split(), "--exclude", "main/test-00001-*")
    line = refusal(*job, env=offline(hub, home))
    assert "lacks main/test-00001-of-00002.parquet" in line
    prefetch(hub, home, *line.split("`")[1].split())
    run(*job, env=offline(hub, home))
    assert len(read_rows(out)) == len(SUMS)


@pytest.mark.parametrize("selection", [["config.json"], ["--exclude", "*/weights"]], ids=["unlisted", "listed"])
def test_a_folder_within_a_checkpoint(hub, tmp_path, selection):
    home, script = tmp_path / "home", tmp_path / "read_adapter.py"
    script.write_text(
        "from audio_interference.engines.checkpoints import find_checkpoint\n"
        "print((find_checkpoint('user/adapted').folder('speech-lora/*') / 'speech-lora/weights').read_text())"
    )
    prefetch(hub, home, "hf", "download", "user/adapted", *selection)
    line = run(script, env=offline(hub, home), status=1).stderr.splitlines()[-1]
    assert "lacks speech-lora/* of the model user/adapted" in line
    prefetch(hub, home, *line.split("`")[1].split())
    assert run(script, env=offline(hub, home)).stdout == "lora\n"


def test_a_checkpoint_that_lacks_a_file_says_how_to_fetch_it(hub, tmp_path, out):
    prefetch(hub, tmp_path / "home", "hf", "download", "user/adapted", "config.json")
    job = ["inference_transformers.py", "--model_id", "user/adapted", "--task_id", "sample_arc", "--output_path", out]
    assert "`hf download user/adapted --revision" in refusal(*job, env=offline(hub, tmp_path / "home"))


def test_desta_and_the_models_inside_it(hub, tmp_path):
    home, commit = tmp_path / "home", hub.commit("user/desta")
    env = offline(hub, home) | {"PYTHONPATH": ROOT / "tests/support/desta_stand_in"}

    def job(model, result):
        flags = ["--task_id", "sample_arc", "--limit", 1, "--output_path", tmp_path / result]
        return ["inference_desta.py", "--model_id", model, *flags]

    assert "`hf download user/desta`" in refusal(*job("user/desta", "none"), env=env)
    assert f"`hf download user/desta --revision {commit}`" in refusal(*job(f"user/desta@{commit}", "none"), env=env)
    prefetch(hub, home, "hf", "download", "user/desta")
    assert "`hf download user/llama` and `hf download user/whisper`" in refusal(*job("user/desta", "none"), env=env)

    for name in "user/llama", "user/whisper":
        prefetch(hub, home, "hf", "download", name)
    run(*job("user/desta", "usual"), env=env)
    assert read_record(tmp_path / "usual")["settings"]["model_revision"] == commit

    for name in "models--user--llama", "models--user--whisper":  # to where the package alone would put them
        (home / "hub" / name).rename(home / name)
    run(*job(f"user/desta@{commit}", "own"), env=env)
