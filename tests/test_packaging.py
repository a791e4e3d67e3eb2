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
from tests.support.scripts import ROOT, read_record, read_rows


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr[-3000:]
    return done.stdout + done.stderr if status else done.stdout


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
def source(tmp_path_factory):
    ignored = shutil.ignore_patterns(".*", "outputs", "output", "data", "build", "*.egg-info", "__pycache__")
    folder = shutil.copytree(ROOT, tmp_path_factory.mktemp("source") / "source", ignore=ignored)
    shutil.copy(ROOT / ".gitignore", folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "core.hooksPath=none"]
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Copy"]:
        call(*git, *step)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_the_package_and_the_scripts_and_nothing_else(wheel):
    files = [path for path in (ROOT / "audio_interference").rglob("*.*") if "__pycache__" not in path.parts]
    scripts = [*ROOT.glob("*.py"), *ROOT.glob("build_dataset/*.py"), *ROOT.glob("mitigations/*.py")]
    expected = {str(path.relative_to(ROOT)) for path in files}
    expected |= {f"audio_interference_scripts/{path.relative_to(ROOT)}" for path in scripts}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def install(what, folder):
    """Into a new environment. Return its command and its packages."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    # This environment's libraries, without its editable link to the checkout.
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(sys.executable, "-m", "pip", "--python", python, "install", *flags, what, cwd=folder)
    return folder / "bin/audio-interference", packages


@pytest.mark.slow
def test_a_git_url_installs_what_the_wheel_holds(source, wheel, tmp_path):
    command, packages = install(f"git+{source.as_uri()}", tmp_path / "env")
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
        assert [name for name in names if (packages / name).read_bytes() != archive.read(name)] == []
    assert call(command, "sweep", "--help", cwd=tmp_path).startswith("usage:")


@pytest.mark.slow
def test_the_demo_runs_from_an_installation_beside_another_evaluate(wheel, tmp_path):
    command, packages = install(wheel, tmp_path / "env")
    (packages / "evaluate.py").write_text("raise SystemExit('the wrong evaluate')")

    def run(*words, **options):
        return call(command, *words, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, **options)

    assert run("--version") == f"audio-interference {__version__}\n"
    assert "build_dataset gsm8k" in run("--help")
    assert "Did you mean evaluate?" in run("evalute", status=2)
    run("build_dataset", "generate_silence", "--output_dir", "clips", "--num_silence", 1)
    printed = run(
        "sweep", "--preset", "demo", "--models", "cascade=google/flan-t5-small", "--labels", "small", "--limit", 2
    )
    assert printed.endswith("Report: outputs/report.html\n")
    model = tmp_path / "outputs/small"
    for file, fate in {
        "speech_gate/noise": "dropped",
        "speech_gate/hint": "kept",
        "drop_audio/hint": "dropped",
    }.items():
        assert {row["mitigated_clip"] for row in read_rows(model / f"{file}_sample_arc.jsonl")} == {fate}
    (script,) = read_record(model / "drop_audio/sample_arc.jsonl")["mitigation_code"].values()
    assert Path(script["path"]).is_relative_to(packages.resolve())
    assert run("evaluate", "--input_path", model / "sample_arc.jsonl").endswith("/2)\n")
    assert "UNDECIDED" in run("compare", "--candidate", model, "--reference", model, status=4)
    if not find_spec("desta"):
        missing = run("inference_desta", "--task_id", "sample_arc", "--output_path", "x", status=1)
        assert "pip install 'audio-interference[desta]'" in missing
