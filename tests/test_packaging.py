import os
import shutil
import site
import subprocess
import sys
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from audio_interference import __version__
from tests.support.scripts import ROOT


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr[-3000:]
    return done.stdout + done.stderr * bool(status)


def test_requirements_pin_exactly_what_the_project_declares():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [text for name, texts in project["optional-dependencies"].items() if name != "dev" for text in texts]
    declared = {item.name: item for item in map(Requirement, project["dependencies"] + extras)}
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pinned = {item.name: item for item in (Requirement(line) for line in lines if not line.startswith(("#", "-e")))}
    assert pinned.keys() == declared.keys()
    for name, pin in pinned.items():
        (version,) = pin.specifier
        assert version.operator == "==" and version.version in declared[name].specifier
        assert pin.marker == declared[name].marker


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns(".*", "outputs", "output", "data", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_the_package_and_the_scripts_and_nothing_else(wheel):
    files = [path for path in (ROOT / "audio_interference").rglob("*.*") if "__pycache__" not in path.parts]
    scripts = [*ROOT.glob("*.py"), *ROOT.glob("build_dataset/*.py"), *ROOT.glob("mitigations/*.py")]
    expected = {str(path.relative_to(ROOT)) for path in files}
    expected |= {f"audio_interference_scripts/{path.relative_to(ROOT)}" for path in scripts}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


@pytest.mark.slow
def test_a_small_job_runs_from_the_wheel_beside_another_evaluate(wheel, tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/audio-interference"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    # This environment's libraries, without its editable link to the checkout.
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    (packages / "evaluate.py").write_text("raise SystemExit('the wrong evaluate')")

    def run(*words, **options):
        return call(command, *words, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, **options)

    assert run("--version") == f"audio-interference {__version__}\n"
    assert "build_dataset gsm8k" in run("--help")
    assert "Did you mean evaluate?" in run("evalute", status=2)
    run("build_dataset", "generate_silence", "--output_dir", "clips", "--num_silence", 1)
    grid = ["--models", "cascade=google/flan-t5-small", "--conditions", "clips:path=clips", "--limit", 4]
    assert run("sweep", "--preset", "demo", *grid).endswith("Report: outputs/report.html\n")
    (baseline,) = tmp_path.glob("outputs/*/sample_arc.jsonl")
    assert run("evaluate", "--input_path", baseline).endswith("/4)\n")
    if not find_spec("desta"):
        missing = run("inference_desta", "--task_id", "sample_arc", "--output_path", "x", status=1)
        assert "pip install 'audio-interference[desta]'" in missing
