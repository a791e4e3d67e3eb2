"""Fixes that change the loaded model."""

import signal

import pytest

from tests.support import tiny
from tests.support.cpu_vllm import OWN_PROCESS, engine_flags
from tests.support.planted import sums
from tests.support.ray_cluster import loopback_cluster
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run, saved_count, start, wait_for

pytestmark = pytest.mark.slow

PATCHABLE = ROOT / "tests/support/inference_patchable.py"
SCRIPT = """import os
from audio_interference.inference import Mitigation

def patch(model):
    import torch
    {patch}

MITIGATION = Mitigation(patch=patch, when={when})
"""
TRIPLE = "register_forward_hook(lambda _, inputs, output: 3 * output)"
SCALED = "scale_encoder:layer=0,factor=0.25"


def patch(path, lines, when=None):
    path.write_text(SCRIPT.format(patch="\n    ".join(lines.split("; ")), when=when))
    return path


def sweep(folder, patches, status=0, **env):
    """The responses with audio by mitigation, what was said, and how often the model loaded."""
    scripts = [
        patch(folder / f"{name}.py", *([code] if isinstance(code, str) else code)) for name, code in patches.items()
    ]
    grid = ["--tasks", sums(folder / "sums.jsonl", 6), "--conditions", "noise", "--mitigations", *scripts, "none"]
    env["SIM_LOG"] = folder / "log"
    done = run("sweep.py", "--models", PATCHABLE, *grid, "--output_dir", folder / "out", env=env, status=status)
    assert "Traceback" not in done.stderr
    responses = {
        path.parent.name.replace("patchable", "none"): "".join(row["response"] for row in read_rows(path))
        for path in (folder / "out").rglob("noise_sums.jsonl")
    }
    return responses, done.stderr, (folder / "log").read_text().count("load")


def test_each_way_to_undo_leaves_the_model_as_it_was(tmp_path):
    patches = {
        "handle": f"return model.ear.{TRIPLE}",
        "forgotten": f"model.ear.{TRIPLE}",
        "several": f"return [model.ear.{TRIPLE}, model.brain.{TRIPLE}]",
        "function": "model.ear.weight.fill_(2); return lambda: model.ear.weight.fill_(1)",
        "generator": "usual = model.ear; model['ear'] = torch.nn.Threshold(2, 5); yield; model['ear'] = usual",
        "some": (f"return model.ear.{TRIPLE}", "lambda request: any(f'is {n} +' in request.text for n in (1, 4))"),
    }
    responses, _, loads = sweep(tmp_path, patches)
    alike = {"handle": "3", "forgotten": "3", "several": "9", "function": "2", "generator": "5", "none": "1"}
    assert responses == {name: 6 * value for name, value in alike.items()} | {"some": "131131"}
    assert loads == 1
    rows = read_rows(tmp_path / "out/patchable/some/noise_sums.jsonl")
    assert [(row["patched"], "reused_from" in row) for row in rows] == [
        (n in (1, 4), n not in (1, 4)) for n in range(6)
    ]


def test_a_patch_that_fails_costs_only_its_own_cells(tmp_path):
    patches = {
        "misnamed": f"return model.get_submodule('eer').{TRIPLE}",
        "idle": f"return model.spare.{TRIPLE}",
        "raising": "return model.ear.register_forward_hook(lambda *_: 1 / 0)",
        "lasting": "model.ear.weight.fill_(2)",
        "deadly": "os._exit(9)",
        "good": f"return model.ear.{TRIPLE}",
    }
    responses, said, loads = sweep(tmp_path, patches, status=1)
    assert responses == {"good": "333333", "none": "111111"}
    assert loads == 3
    causes = (
        "nearest to eer are ear",
        "on spare never ran",
        "ZeroDivisionError",
        "left ear.weight changed",
        "exit code 9",
    )
    assert [cause for cause in causes if cause not in said] == []


def test_what_a_compiled_model_would_ignore_is_refused(tmp_path):
    patches = {
        "encoder": f"return model.ear.{TRIPLE}",
        "decoder": f"return model.brain.{TRIPLE}",
        "weights": "model.ear.weight.fill_(2); return lambda: model.ear.weight.fill_(1)",
    }
    responses, said, _ = sweep(tmp_path, patches, status=1, SIM_COMPILED=1)
    assert responses == {"encoder": "333333", "none": "111111"}
    assert said.count("enforce_eager=true") >= 2


def test_another_backend_is_refused_before_anything_runs(tmp_path):
    grid = ["--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--mitigations", "none", SCALED]
    line = refusal("sweep.py", *grid, "--output_dir", tmp_path / "out", env={"SIM_LOG": tmp_path / "log"})
    assert "patches the model" in line
    assert not (tmp_path / "log").exists()


DIRECT = ["--direct", "--limit", 6]
ON_VLLM = ["--max_model_len", 2048, *engine_flags("qwen25omni")]


def probabilities(path):
    return [p for row in read_rows(path) for p in row["option_probabilities"].values()]


def single(script, out, *flags):
    task = ["--task_id", "sample_arc", "--task_split", "noise"]
    return [script, "--model_id", tiny.checkpoint("qwen25omni"), *task, "--output_path", out, *flags]


def test_vllm_agrees_with_transformers_and_keeps_nothing_of_a_patch(vllm_environment, tmp_path):
    env, model = vllm_environment | OWN_PROCESS, f"vllm={tiny.checkpoint('qwen25omni')}"
    # One request at a time, since the engine's own timing would otherwise choose the batches, and so the rounding.
    flags = [*DIRECT, *ON_VLLM, "--engine_arg", "max_num_seqs=1"]
    # It changes the text, so that it is asked after the patch and cannot reuse an earlier answer.
    grid = ["--tasks", "sample_arc", "--conditions", "noise", "--mitigations", "none", SCALED, "prompt"]
    run("sweep.py", "--models", model, "--labels", "m", *grid, *flags, "--output_dir", tmp_path, env=env)
    plain, after, patched = sorted(tmp_path.rglob("noise_sample_arc.jsonl"))
    assert after.parent.name == "direct-prompt" and after.stat().st_mtime > patched.stat().st_mtime
    assert probabilities(patched) != pytest.approx(probabilities(plain), rel=0.05)
    run(
        *single("inference_transformers.py", tmp_path / "theirs", *DIRECT, "--dtype", "float32", "--mitigation", SCALED)
    )
    assert probabilities(patched) == pytest.approx(probabilities(tmp_path / "theirs"), rel=1e-2)
    run(*single("inference_vllm.py", tmp_path / "alone", *flags, "--mitigation", "prompt"), env=env)
    assert after.read_bytes() == (tmp_path / "alone").read_bytes()


def test_a_cell_with_some_requests_patched_outlives_a_kill_and_resumes_in_ray(vllm_environment, tmp_path):
    lines = "scale = lambda _, inputs, out: (out[0] / 4,) if isinstance(out, tuple) else out / 4"
    lines += "; return model.audio_tower.layers[0].register_forward_hook(scale)"
    script, out = patch(tmp_path / "half.py", lines, "lambda request: len(request.text) % 2"), tmp_path / "out"
    on_transformers = ["--direct", "--dtype", "float32"]
    run(*single("inference_transformers.py", tmp_path / "plain", *on_transformers))
    run(*single("inference_transformers.py", tmp_path / "patched", *on_transformers, "--mitigation", SCALED))
    job = single(
        "inference_vllm.py", out, "--direct", *ON_VLLM, "--engine_arg", "max_num_seqs=1", "--mitigation", script
    )
    process = start(*job, env=vllm_environment | OWN_PROCESS)
    wait_for(lambda: saved_count(out) >= 3, process, seconds=600)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert saved_count(out) < 40
    with loopback_cluster({"num_cpus": 1}, env=vllm_environment) as cluster:
        run(*job, "--ray_address", cluster.address)
    rows = read_rows(out)
    assert {row["patched"] for row in rows} == {False, True}
    for row, *either in zip(rows, read_rows(tmp_path / "plain"), read_rows(tmp_path / "patched"), strict=True):
        assert row["patched"] == len(row["query"]) % 2
        assert row["option_probabilities"] == pytest.approx(either[row["patched"]]["option_probabilities"], rel=1e-2)
