import pytest

from tests.support.scripts import ROOT, run

SCRIPTS = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.py"), *ROOT.glob("build_dataset/*.py")])


def imported(script):
    done = run(script, "--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert done.stdout.startswith("usage:")
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("script", SCRIPTS)
def test_help_imports_nothing_heavy(script):
    modules = imported(script)
    assert "argparse" in modules
    assert not modules & {"torch", "transformers", "datasets", "vllm", "ray", "matplotlib", "openai"}


@pytest.mark.parametrize("script", ["evaluate.py", "influence_rate.py"])
def test_scoring_imports_nothing_from_inference(script):
    assert not imported(script) & {"audio_interference.inference", "numpy"}
