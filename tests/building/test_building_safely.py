"""The builders and generators change only what they wrote, and a stop leaves nothing half done."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile

import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

from audio_interference.audio.codec import encode_wav
from audio_interference.audio.folders import usable_clips
from audio_interference.tasks.sources import open_source
from audio_interference.tasks.splits import parse_card
from audio_interference.terminal.errors import UserError
from tests.support.scripts import ROOT, SIMULATED, refusal, run

NOISE, SILENCE = "build_dataset/generate_noise.py", "build_dataset/generate_silence.py"
FILE = "data/test-00000-of-00001.parquet"
# Runs a script, and signals it at the given call of a function.
STOPPER = """
import os, runpy, sys
function, calls, number = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
sys.argv = sys.argv[4:]

def count(frame, event, argument):
    global calls
    if frame.f_code.co_qualname.endswith(function) and (calls := calls - 1) == 0:
        os.kill(os.getpid(), number)

sys.settrace(count)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def stop(tmp_path, function, call, number, script, *arguments):
    (tmp_path / "stopper.py").write_text(STOPPER)
    status = -number if number == signal.SIGKILL else 128 + number
    run(tmp_path / "stopper.py", function, call, int(number), ROOT / script, *arguments, status=status)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def levels(folder):
    return [round(20 * np.log10(soundfile.read(path)[0].std())) for path in usable_clips(folder, False).values()]


def noise(folder, count, dbfs):
    return [NOISE, "--output_dir", folder, "--num_noise", count, "--dbfs", dbfs, "--duration", 0.5]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """`loud` is past full scale, so it is stored as float."""
    folder = tmp_path_factory.mktemp("clips")
    samples = np.random.default_rng(0).normal(size=8000)
    for name, scale, subtype in ("loud/a.wav", 1, "FLOAT"), ("soft/a.wav", 0.1, None), ("mp3/a.mp3", 0.1, None):
        (folder / name).parent.mkdir()
        soundfile.write(folder / name, samples * scale, 16000, subtype)
    return folder


def gsm8k(audio, *flags):
    return ["build_dataset/gsm8k.py", "--source", "sample_gsm8k", "--audio_path", audio, *flags]


@pytest.fixture(scope="module")
def built(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run(*gsm8k(clips / "loud", "--output_dir", folder))
    return folder


@pytest.fixture
def dataset(built, tmp_path):
    return shutil.copytree(built, tmp_path / "dataset")


def test_a_source_in_the_output_folder_is_kept(clips, tmp_path):
    (tmp_path / "data").mkdir()
    source = shutil.copy(ROOT / "audio_interference/tasks/sample_gsm8k.jsonl", tmp_path / "data/test.jsonl")
    before = contents(tmp_path)
    job = gsm8k(clips / "soft", "--output_dir", tmp_path)
    assert "--overwrite" in refusal(*job)  # from other questions
    assert contents(tmp_path) == before
    run(*job, "--source", source)
    assert contents(tmp_path).items() > before.items()
    assert open_source(str(tmp_path)).splits == {"test": [FILE]}


@pytest.mark.slow
def test_a_split_that_its_owner_edited_is_never_replaced(clips, dataset):
    pq.write_table(pq.read_table(dataset / FILE).slice(5), dataset / FILE)
    before = contents(dataset)
    assert FILE in refusal(*gsm8k(clips / "loud", "--output_dir", dataset, "--overwrite"))
    assert contents(dataset) == before


@pytest.mark.slow
def test_only_overwrite_replaces_a_split(clips, dataset):
    before = contents(dataset)
    arc = ["build_dataset/arc_challenge.py", "--source", "sample_arc", "--audio_path", clips / "loud"]
    for job in gsm8k(clips / "soft"), arc:
        assert "--overwrite" in refusal(*job, "--output_dir", dataset)
        assert contents(dataset) == before
    run(*arc, "--output_dir", dataset, "--overwrite")
    assert "choices" in pq.read_schema(dataset / FILE).names
    assert "GSM8K" not in (dataset / "README.md").read_text()


@pytest.mark.slow
def test_the_same_build_gives_the_same_bytes_and_a_run_resumes(clips, dataset, out):
    before = contents(dataset)
    job = [SIMULATED, "--task_id", dataset, "--task_split", "test", "--output_path", out]
    run(*job)
    shutil.rmtree(dataset)
    for _ in range(2):
        run(*gsm8k(clips / "loud", "--output_dir", dataset))
        assert contents(dataset) == before
    run(*job, env={"SIM_LOG": out.with_name("requests")})
    assert not out.with_name("requests").exists()


@pytest.mark.slow
@pytest.mark.parametrize("release", ["9b4918c", "583493b"])
def test_a_released_dataset_is_built_again_extended_and_replaced(tmp_path, release):
    with tarfile.open(ROOT / "tests/data/released_datasets.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    dataset, before = tmp_path / release, contents(tmp_path / release)
    job = gsm8k(tmp_path / "clips", "--source", tmp_path / "sums.jsonl", "--output_dir", dataset)
    run(*job)
    run(*job, "--split", "more")
    assert (dataset / FILE).read_bytes() == before[FILE]
    assert list(open_source(str(dataset)).splits) == ["test", "more"]
    (tmp_path / "clips/soft.wav").unlink()
    run(*job, "--overwrite")
    assert set(pq.read_table(dataset / FILE)["clip"].to_pylist()) == {"loud.wav"}
    assert (dataset / "README.md").read_text().count("- `test`: ") == 1


@pytest.mark.slow
def test_the_owners_card_keeps_every_line(clips, dataset):
    card = dataset / "README.md"
    text = card.read_text().replace("---\n", "---\n# Ask me first\nlanguage: no\nversion: 1.10\n", 1)
    text = text.replace("  data_files:\n", "  data_files:\n  # Recorded in May\n  - split: mine\n    path: mine/*\n")
    text = text.replace("  features:\n", "  description: Sums\n  features:\n")
    text = f"{text.rstrip()} The clips are CC0.\n\n## Notes\r\n\r\n- `test`: do not train on it\r\n"
    card.write_bytes(text.encode())
    run(*gsm8k(clips / "soft", "--output_dir", dataset, "--overwrite"))
    run(*gsm8k(clips / "soft", "--output_dir", dataset, "--split", "more"))
    after = card.read_bytes().decode()
    changed = {line.lstrip(" ") for line in text.split("\n")} - {line.lstrip(" ") for line in after.split("\n")}
    (lost,) = [line for line in changed if not line.startswith(("num_bytes", "download_size", "dataset_size"))]
    assert "from the folder `loud`" in lost
    assert "The clips are CC0." in after
    (config,) = parse_card("", after).data["configs"]
    assert [entry["split"] for entry in config["data_files"]] == ["mine", "test", "more"]


@pytest.mark.slow
def test_only_overwrite_replaces_a_split_on_the_hub(hub, clips, built, tmp_path):
    hub.repos["user/sums"], hub.private["user/sums"] = contents(built), True
    env = hub.environment(tmp_path / "home")
    run(*gsm8k(clips / "loud", "--repo_name", "user/sums"), env=env)
    job = gsm8k(clips / "soft", "--repo_name", "user/sums", "--output_dir", tmp_path / "copy")
    assert "--overwrite" in refusal(*job, env=env)
    assert (hub.commits, hub.blobs, contents(tmp_path / "copy")) == (0, {}, {})
    run(*job, "--overwrite", env=env)
    assert hub.repos["user/sums"] == contents(tmp_path / "copy") != contents(built)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "call", "number"),
    [("vio_read", 65, signal.SIGINT), ("vio_write", 2, signal.SIGTERM), ("SoundFile.__del__", 2, signal.SIGTERM)],
)
def test_a_signal_inside_soundfile_stops_a_build(clips, dataset, tmp_path, function, call, number):
    before = contents(dataset)
    stop(tmp_path, function, call, number, *gsm8k(clips / "mp3", "--output_dir", dataset, "--overwrite"))
    assert contents(dataset) == before


@pytest.mark.slow
def test_a_signal_inside_soundfile_stops_a_run(clips, tmp_path, out):
    job = [SIMULATED, "--task_id", "sample_arc", "--task_split", f"clips:path={clips / 'mp3'}", "--output_path", out]
    stop(tmp_path, "vio_read", 30, signal.SIGTERM, *job)
    assert not out.exists()


def test_fewer_and_quieter_clips_replace_all_the_earlier_ones(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run(*noise(tmp_path, 20, -20), "--seed", 3)
    run(*noise(tmp_path, 5, -40))
    assert levels(tmp_path) == [-40] * 5
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_silence_does_not_join_noise_in_the_default_folder(tmp_path):
    run(NOISE, "--num_noise", 2, cwd=tmp_path)
    before = contents(tmp_path)
    assert "gaussian_noise_0.wav" in refusal(SILENCE, "--num_silence", 2, cwd=tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["gaussian_noise_1.wav", "gaussian_noise_7.wav", "mine/song.wav"])
def test_a_generator_leaves_the_users_recording_alone(tmp_path, name):
    run(*noise(tmp_path, 3, -20))
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(encode_wav(np.full(800, 0.1)))
    before = contents(tmp_path)
    assert name in refusal(*noise(tmp_path, 2, -40))
    assert contents(tmp_path) == before


def test_clips_without_checksums_are_generated_again_only_as_they_are(tmp_path):
    run(*noise(tmp_path, 3, -20))
    (tmp_path / ".audio-interference.sha256").unlink()  # as the releases and the paper's code leave a folder
    refusal(*noise(tmp_path, 3, -40))
    run(*noise(tmp_path, 4, -20))
    assert levels(tmp_path) == [-20] * 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "number", "left"),
    [
        ("Path.write_bytes", signal.SIGINT, [-20] * 6),
        ("Path.write_bytes", signal.SIGKILL, [-20] * 6),
        ("Path.rename", signal.SIGTERM, [-40] * 4),
        ("Path.unlink", signal.SIGKILL, None),
        ("Path.rename", signal.SIGKILL, None),
    ],
)
def test_a_stopped_generator_leaves_no_mixture(tmp_path, function, number, left):
    folder = tmp_path / "noise"
    run(*noise(folder, 6, -20))
    stop(tmp_path, function, 3, number, *noise(folder, 4, -40))
    if left:
        assert levels(folder) == left
    else:
        with pytest.raises(UserError, match="did not finish"):
            levels(folder)
    run(*noise(folder, 2, -30))
    assert levels(folder) == [-30] * 2
    assert len(contents(folder)) == 3


@pytest.mark.slow
def test_the_slurm_recipes_head_asks_no_cloud_for_metadata(tmp_path):
    """The recipe runs with stand-ins for its programs. Ray's own code then reads the home that the head was given."""
    stand_ins = {
        "srun": 'while [[ $1 == --* ]]; do shift; done; exec "$@"',
        "ray": 'if [[ $2 == --head ]]; then echo "$HOME $XDG_CACHE_HOME" >head; else echo 0/8.0 GPU; fi',
        "openssl": "",
        "python": "",
    }
    (programs := tmp_path / ".venv/bin").mkdir(parents=True)
    (programs / "activate").touch()
    for name, body in stand_ins.items():
        (programs / name).write_text(f"#!/bin/bash\n{body}\n")
        (programs / name).chmod(0o755)
    (recipe,) = re.findall(r"#SBATCH.*?(?=```)", (ROOT / "docs/many-gpus.md").read_text(), re.DOTALL)
    env = {"PATH": f"{programs}:{os.defpath}", "HOME": "/home/me", "TMPDIR": str(tmp_path), "SLURM_NNODES": "2"}
    subprocess.run(["bash", "-c", f"{recipe}\nwait"], cwd=tmp_path, env=env, check=True, timeout=60)
    home, cache = (tmp_path / "head").read_text().split()
    assert cache == "/home/me/.cache"
    ask = (
        "import sys; from ray._common.usage import usage_lib as usage;"
        "usage.get_cloud_from_metadata_requests = lambda: 'asked';"
        "print(usage.get_cluster_config_to_report(sys.argv[1]).cloud_provider)"
    )
    command = [sys.executable, "-c", ask, f"{home}/ray_bootstrap_config.yaml"]
    assert subprocess.check_output(command, text=True).strip() == "local"
