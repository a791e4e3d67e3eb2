import gzip
import json

import pytest

from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run

pytestmark = pytest.mark.slow

MODEL = ROOT / SIMULATED


def sweep(folder, *flags):
    return ["sweep.py", "--models", MODEL, "--tasks", "sample_arc", "--output_dir", folder, *flags]


def listed(*arguments):
    lines = run(*arguments, "--dry_run").stdout.splitlines()
    return {line.split()[0]: " ".join(line.split()[1:]) for line in lines[1:-2]}, lines[-1]


def test_cells_are_what_the_single_script_writes_and_only_new_ones_run(tmp_path):
    folder, log = tmp_path / "out", tmp_path / "log"
    flags = ["--limit", 10, "--seed", 3, "--max_tokens", 50]
    done = run(*sweep(folder, *flags, "--conditions", "noise", "filler"), env={"SIM_LOG": log})
    assert done.stdout.endswith(f"Report: {folder}/report.html\n")
    assert log.read_text().split().count("load") == 1
    for name, own in {"": [], "control_": ["--seed", 4], "noise_": ["--task_split", "noise"]}.items():
        cell, alone = folder / "simulated" / f"{name}sample_arc.jsonl", tmp_path / f"{name}alone"
        run(SIMULATED, "--task_id", "sample_arc", *flags, *own, "--output_path", alone)
        assert cell.read_bytes() == alone.read_bytes()
        assert read_record(cell) | {"elapsed_seconds": 0} == read_record(alone) | {"elapsed_seconds": 0}
    asked = log.read_text().split()
    assert asked[1:11] != asked[11:21] and sorted(asked[1:11]) == sorted(asked[11:21])  # the control's order
    filler = read_rows(folder / "simulated" / "filler_sample_arc.jsonl")[0]
    assert filler["query"].startswith("The old library") and "heard nothing" in filler["response"]

    log.unlink()
    more = sweep(folder, *flags, "--conditions", "noise:duration=5", "silence")
    assert listed(*more)[1] == "4 cells, 3 done; 10 requests to make."
    run(*more, env={"SIM_LOG": log})
    assert len(log.read_text().split()) == 11
    assert len(summary(folder)) == 5
    assert "max_tokens was 50" in refusal(*sweep(folder, "--limit", 10, "--seed", 3, "--max_tokens", 40))


def test_each_mitigation_and_temperature_has_its_own_baseline(tmp_path):
    grid = ["--conditions", "silence", "--temperatures", 0, 0.5, "--mitigations", "none", "prompt", "self_consistency"]
    run(*sweep(tmp_path, *grid))
    rows = summary(tmp_path)
    settings = [(row["mitigation"], row["temperature"], row["num_samples"]) for row in rows[::3]]
    assert sorted(settings) == [
        ("none", "0.0", "1"), ("none", "0.5", "1"), ("prompt", "0.0", "1"), ("prompt", "0.5", "1"),
        ("self_consistency", "0.5", "8"),
    ]  # fmt: skip
    for text, control, audio in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
        paths = [tmp_path / row["path"] for row in (audio, text, control)]
        flags = [
            word
            for pair in zip(["--input_path", "--target_path", "--control_path"], paths, strict=True)
            for word in pair
        ]
        expected = json.loads(run("influence_rate.py", *flags, "--scs", "--json").stdout)
        for key in ("accuracy", "influence_rate", "noise_floor", "excess", "excess_p_value", "answer_change_rate"):
            assert float(audio[key]) == expected[key]
        assert [float(audio["excess_ci_low"]), float(audio["excess_ci_high"])] == expected["excess_ci"]
    assert (tmp_path / "figures" / "mitigation_flips_avoided.pdf").exists()


@pytest.mark.parametrize(
    ("preset", "cells"),
    [("main", 5), ("duration", 10), ("amplitude", 5), ("temperature", 24), ("mitigation", 15), ("paper", 43)],
)
def test_presets_share_their_cells(tmp_path, preset, cells):
    run("build_dataset/generate_silence.py", "--output_dir", tmp_path / "fsd", "--num_silence", 1)
    assert len(listed(*sweep(tmp_path / "out", "--preset", preset, "--fsd_path", tmp_path / "fsd"))[0]) == cells
    assert not (tmp_path / "out").exists()


def test_a_preset_says_when_it_has_no_fsd50k(tmp_path):
    assert "--fsd_path" in run(*sweep(tmp_path, "--preset", "main", "--dry_run")).stderr


def test_a_failed_model_is_named_and_stops_no_other(tmp_path):
    crashing = tmp_path / "inference_crashing.py"
    crashing.write_text(MODEL.read_text().replace('log("load")', "os._exit(7)"))
    models = ["--models", f"{MODEL}=broken", crashing, "cascade=/no/such/model", MODEL]
    done = run(*sweep(tmp_path / "out", *models, "--conditions", "silence", "--batch_size", 2), status=1)
    *causes, last = done.stderr.splitlines()[-4:]
    assert all(map(str.startswith, causes, ["simulated-broken: ", "crashing: its process died", "cascade-model: "]))
    assert "RuntimeError: the weights are missing" in causes[0]
    assert last.startswith("error: simulated-broken, crashing, cascade-model did not finish")
    assert "12 cells, 0 done, 3 blocked;" in done.stderr
    assert "Traceback" not in done.stderr
    assert {row["model"] for row in summary(tmp_path / "out")} == {"simulated"}
    assert "simulated-broken/silence_sample_arc.jsonl is missing" in (tmp_path / "out" / "report.html").read_text()


def test_names_from_users_stay_inside_the_folder_and_apart(tmp_path):
    cells, _ = listed(*sweep(tmp_path, "--models", f"{MODEL}=a/../x y", f"{MODEL}=b/x y", "--conditions", "silence"))
    folders = {cell.split("/")[0] for cell in cells}
    assert len(folders) == 2
    assert all(folder.startswith("simulated-x-y") for folder in folders)


@pytest.mark.parametrize(
    ("flags", "message", "status"),
    [
        (["--models", MODEL, "qwen25"], "Did you mean qwen25omni?", 1),
        (["--models", MODEL, "openai"], "openai=MODEL_ID", 1),
        (["--models", MODEL, "openai=m"], "--base_url", 1),
        (["--models", MODEL, ROOT / "evaluate.py"], "defines no MODEL", 1),
        (["--tasks", "sample_arc", "sample_gsm"], "Did you mean sample_gsm8k?", 1),
        (["--conditions", "silence", "noise:dbfs=3"], "from -200 to 0", 1),
        (["--max_model_len", 9], "unknown flag --max_model_len", 2),
        (["--models", MODEL, "cascade", "desta", "--batch_size", "x"], "--batch_size", 2),
        (["--conditions", "fsd"], "--fsd_path", 1),
        (["--fsd_path", "x"], "--conditions", 2),
        (["--limit", 3, "stray"], "stray", 2),
    ],
)
def test_every_argument_is_checked_before_a_model_loads(tmp_path, flags, message, status):
    env = {"SIM_LOG": tmp_path / "log", "OPENAI_BASE_URL": ""}
    assert message in refusal(*sweep(tmp_path / "out", *flags), env=env, status=status)
    assert not list(tmp_path.iterdir())


def test_namesakes_keep_their_folders_from_sweep_to_sweep(tmp_path):
    first, second = f"{MODEL}=a/final", f"{MODEL}=b/final"
    run(*sweep(tmp_path, "--models", first, second, "--conditions", "silence"))
    assert listed(*sweep(tmp_path, "--models", second, "--conditions", "silence"))[1].startswith("3 cells, 3 done")
    third = sweep(tmp_path, "--models", f"{MODEL}=c/final", "--conditions", "silence")
    assert listed(*third)[1].startswith("3 cells, 0 done")


def test_gains_follow_neither_flag_order_nor_spelling_and_never_mix_settings(tmp_path):
    def references():
        return {
            row["mitigation"]: row["mitigation_against"] for row in summary(tmp_path) if "silence" in row["condition"]
        }

    run(*sweep(tmp_path, "--conditions", "silence", "--temperatures", 1, 0))
    run(*sweep(tmp_path, "--conditions", "silence:duration=5", "--mitigations", "self_consistency"))
    run(*sweep(tmp_path, "--conditions", "silence", "--mitigations", "prompt", "--max_tokens", 9))
    assert references() == {"none": "", "self_consistency": "simulated/silence_sample_arc.jsonl", "prompt": ""}
    assert {row["model"] for row in summary(tmp_path)} == {"simulated (max_tokens 1024)", "simulated (max_tokens 9)"}


def test_gzipped_results_keep_their_records_and_are_not_run_again(tmp_path):
    run(*sweep(tmp_path, "--conditions", "silence"))
    before = [row | {"path": row["path"] + ".gz"} for row in summary(tmp_path)]
    for path in tmp_path.glob("*/*.jsonl"):
        path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert "warning" not in run("report.py", "--input_dir", tmp_path).stderr
    assert summary(tmp_path) == before
    assert "Unpack it" in refusal(*sweep(tmp_path, "--conditions", "silence"))
