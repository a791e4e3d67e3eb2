import ast
from graphlib import TopologicalSorter

import pytest

from tests.support.scripts import ROOT, run

SCRIPTS = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.py"), *ROOT.glob("build_dataset/*.py")])


def imported(script):
    done = run(script, "--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert done.stdout.startswith("usage:")
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.slow
def test_help_imports_nothing_heavy(script):
    modules = imported(script)
    assert "argparse" in modules
    assert not modules & {"torch", "transformers", "datasets", "vllm", "ray", "matplotlib", "openai"}


@pytest.mark.parametrize("script", ["evaluate.py", "influence_rate.py"])
def test_scoring_imports_nothing_from_inference(script):
    assert "audio_interference.inference" not in imported(script)


def test_one_file_is_scored_without_numpy():
    assert "numpy" not in imported("evaluate.py")


# The data's way. A folder imports only from those before it, so there is no cycle.
BEFORE_THE_RESULT_FILE = ["terminal", "storage", "audio", "answers", "tasks", "conditions", "requests", "results"]
INFERENCE, SCORING = ["engines", "workers", "inference"], ["scoring", "comparing", "analysis", "gating", "reporting"]
FOLDERS = [*BEFORE_THE_RESULT_FILE, "provenance", *INFERENCE, *SCORING, "study", "building"]
PACKAGE = ROOT / "audio_interference"


def imports_of(path):
    """Within the package, those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if name.startswith("audio_interference.") and alias.name != "__version__":
                    yield name.split(".")[1:]


def test_folders_import_only_from_those_before_them():
    assert sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py")) == sorted(FOLDERS)
    assert sorted(path.name for path in PACKAGE.glob("*.py")) == ["__init__.py", "__main__.py"]
    for place, folder in enumerate(FOLDERS):
        used = {name[0] for path in (PACKAGE / folder).rglob("*.py") for name in imports_of(path)}
        assert used <= set(FOLDERS[: place + 1]), folder
        assert not (folder in SCORING and used & set(INFERENCE)), folder


@pytest.mark.parametrize("folder", ["analysis", "gating"])
def test_what_decides_does_not_import_what_formats(folder):
    used = {name[0] for path in (PACKAGE / folder).rglob("*.py") for name in imports_of(path)}
    assert "scoring" in used and "reporting" not in used


STATISTICS = [
    ["scoring", "statistics"], ["comparing", "per_question"], ["analysis", "aggregates"], ["analysis", "significance"],
]  # fmt: skip
# Besides types and constants. These fetch, sort or name values that are already decided.
FOR_FORMATTING = {
    "analyse_folder", "figures_of", "grouped", "by_model_and_task", "main_runs", "curves", "common_measure",
    "variables_of", "answers_of",
}  # fmt: skip


@pytest.mark.parametrize("path", sorted((PACKAGE / "reporting").rglob("*.py")), ids=lambda path: path.stem)
def test_reporting_holds_no_statistics(path):
    for name in imports_of(path):
        assert name[:2] not in STATISTICS
        assert name[0] not in SCORING[:-1] or name[-1][0].isupper() or name[-1] in FOR_FORMATTING
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            library = getattr(node, "module", node.names[0].name).partition(".")[0]
            assert library not in ("math", "statistics", "scipy")
        if isinstance(node, ast.Attribute):
            assert node.attr != "outcomes", "values for each question belong to the analysis"


def test_no_modules_import_each_other_in_a_cycle():
    modules = {path.relative_to(PACKAGE).with_suffix("").parts: path for path in PACKAGE.glob("*/**/[!_]*.py")}
    used = {
        module: {tuple(name[:length]) for name in imports_of(path) for length in (2, 3)} & modules.keys()
        for module, path in modules.items()
    }
    assert len(list(TopologicalSorter(used).static_order())) == len(modules) > 50


def test_the_tests_mirror_the_package_and_import_no_other_test():
    tests = PACKAGE.with_name("tests")
    assert {path.parent.name for path in tests.glob("*/test_*.py")} <= set(FOLDERS)
    for path in tests.rglob("test_*.py"):
        modules = [node.module for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        assert all(name.startswith("tests.support") for name in modules if name.startswith("tests.")), path
