from importlib.util import find_spec

import pytest

from tests.support import tiny
from tests.support.scripts import ROOT, read_rows, refusal, run

pytestmark = pytest.mark.slow

JOB = ["inference_desta.py", "--task_id", "sample_arc"]


def test_our_calls_keep_the_packages_contract(tmp_path):
    (tmp_path / "temporary").mkdir()
    env = {"PYTHONPATH": ROOT / "tests/support/desta_stand_in", "TMPDIR": tmp_path / "temporary"}
    job = [*JOB, "--model_id", tmp_path / "temporary", "--limit", 4]
    assert run(*job, "--output_path", tmp_path / "text", env=env, cold=True).stdout == ""
    run(*job, "--output_path", tmp_path / "noise", "--task_split", "noise", "--temperature", 0.5, env=env)
    for text, noise in zip(read_rows(tmp_path / "text"), read_rows(tmp_path / "noise"), strict=True):
        assert text["response"] == f"4 0 False 1024|{text['query']}"
        assert noise["response"] == f"4 5.0 True 1024|<|AUDIO|>\n{noise['query']}"
    assert not list((tmp_path / "temporary").glob("desta*"))
    too_long = ["--task_split", "silence:duration=31", "--output_path", tmp_path / "long"]
    assert "at most 30 s" in refusal(*job, *too_long, env=env)


def test_without_the_package_the_message_says_where_to_get_it(tmp_path, out):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['desta'] = None")
    assert "github.com/kehanlu/DeSTA2.5-Audio" in refusal(*JOB, "--output_path", out, env={"PYTHONPATH": tmp_path})


@pytest.mark.skipif(not find_spec("desta"), reason="the desta package is not installed")
@pytest.mark.parametrize("audio", [[], ["--task_split", "noise"]])
def test_the_real_package_answers_alike_in_a_batch_and_alone(tmp_path, audio):
    # In float32, since bfloat16 rounds differently in each batch.
    script = tmp_path / "inference_float32.py"
    script.write_text(
        "from audio_interference.engines import desta_bridge as bridge\n"
        "bridge.load_desta = lambda folder, load=bridge.load_desta: load(folder).float()\n"
        + (ROOT / "inference_desta.py").read_text()
    )
    job = [*JOB[1:], "--model_id", tiny.checkpoint("desta"), "--limit", 3, "--max_tokens", 8, "--temperature", 0.7]
    for size in (1, 3):
        run(script, *job, *audio, "--batch_size", size, "--output_path", tmp_path / str(size))
    rows = read_rows(tmp_path / "3")
    assert rows == read_rows(tmp_path / "1")
    assert all(row["response"] and row.get("transcript") == (" " if audio else None) for row in rows)
