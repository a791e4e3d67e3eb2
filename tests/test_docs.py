import re
import runpy
import shlex
import shutil
import sys

import pytest

from audio_interference.study import planning
from audio_interference.terminal.flags import Parser
from tests.support import tiny
from tests.support.planted import sums, tones
from tests.support.reports import summary
from tests.support.scripts import ROOT, read_rows, refusal, run


def save_examples(page, paths, most_lines):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    for path, example in zip(paths, examples, strict=True):
        assert len(example.splitlines()) <= most_lines
        path.write_text(example)
    return paths


def example_scripts(folder):
    return save_examples("models.md", [folder / f"inference_{name}.py" for name in ("mine", "function", "parrot")], 40)


def example_fix(folder):
    return save_examples("fixes.md", [folder / "quiet_gate.py", folder / "weaken.py"], 20)


def example_sound(folder):
    return save_examples("datasets.md", [folder / "hum.py"], 10)


@pytest.mark.slow
def test_the_example_script_runs_and_scores_outside_the_checkout(tmp_path, out):
    script, *_ = example_scripts(tmp_path)
    job = [script, "--model_id", tiny.checkpoint("qwen2audio"), "--task_id", "sample_arc", "--task_split", "silence"]
    job += ["--limit", 8, "--max_tokens", 4, "--output_path", out]
    run(*job, cwd=tmp_path)
    assert run("evaluate.py", "--input_path", out).stdout.endswith("/8)\n")
    script.write_text(script.read_text().replace("is irrelevant", "is noise"))
    assert "prompt_format" in refusal(*job, cwd=tmp_path)


def test_the_backend_example(tmp_path, out):
    job = [example_scripts(tmp_path)[2], "--task_id", "sample_arc", "--output_path", out]
    run(*job, "--letter", "C", cwd=tmp_path)
    assert {(row["response"], row["completion_tokens"]) for row in read_rows(out)} == {("Answer: C", 3)}
    assert "letter" in refusal(*job)


def test_the_function_example(tmp_path, out):
    _, script, _ = example_scripts(tmp_path)
    run(script, "--task_id", "sample_arc", "--task_split", "noise", "--output_path", out, cwd=tmp_path)
    assert {row["response"] for row in read_rows(out)} == {"Answer: B"}
    script.write_text(script.read_text().replace("in requests]", "in requests[1:]]"))
    assert "a string for each" in refusal(script, "--task_id", "sample_arc", "--output_path", tmp_path / "other")


@pytest.mark.slow
def test_the_example_fix_runs_through_a_sweep_outside_the_checkout(tmp_path):
    example_fix(tmp_path)
    grid = ["--models", ROOT / "tests/support/inference_listener.py", "--tasks", sums(tmp_path / "sums.jsonl", 100)]
    grid += ["--conditions", "noise", "noise:dbfs=-20", "--listening", tones(tmp_path / "tones.jsonl", 40)]
    printed = run("sweep.py", *grid, "--mitigations", "none", "./quiet_gate.py", cwd=tmp_path).stdout
    fixed = {row["condition"]: row for row in summary(tmp_path / "outputs") if row["mitigation"] == "quiet_gate"}
    assert [float(fixed[name]["influence_rate"]) for name in ("noise", "noise:dbfs=-20")] == [0, 0.3]
    assert float(fixed["listening"]["listening_retained"]) == 1
    assert "quiet_gate helps, but not against noise (5 s, -20 dBFS)." in printed


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def command_lines():
    """From the manual's shell blocks and the scripts' own examples."""
    texts = [block for page in PAGES for block in re.findall(r"```bash\n(.*?)```", page.read_text(), re.DOTALL)]
    texts += [path.read_text().split('"""')[1] for path in [*ROOT.glob("*.py"), *ROOT.glob("build_dataset/*.py")]]
    for text in texts:
        for line in text.replace("\\\n", " ").splitlines():
            if line.strip().startswith(("python ", "audio-interference ")):
                yield " ".join(line.split())


@pytest.mark.slow
@pytest.mark.parametrize("script", ["hum.py", "weaken.py"])
def test_the_examples_of_a_sound_and_of_a_patch_run_from_an_empty_folder(tmp_path, script):
    example_fix(tmp_path), example_sound(tmp_path)
    (line,) = {line for line in command_lines() if f"./{script}" in line}
    _, *words = shlex.split(line.replace("--models cascade", "--models cascade=google/flan-t5-small"))
    run(*words, "--limit", 3, cwd=tmp_path)
    rows = summary(tmp_path / words[-1])
    if script == "hum.py":
        assert {row["condition"] for row in rows if row["influence_rate"]} >= {"hum.py:hz=50", "hum.py:hz=400"}
    else:
        plain, patched = (read_rows(tmp_path / words[-1] / row["path"]) for row in rows if row["condition"] == "hint")
        assert all(row["patched"] for row in patched)
        assert [row["transcript"] for row in plain] != [row["transcript"] for row in patched]


class Parsed(BaseException):
    pass


@pytest.mark.parametrize("line", sorted(set(command_lines())))
def test_every_command_line_parses(line, tmp_path, monkeypatch):
    def stop(*_):
        raise Parsed

    program, *words = shlex.split(line.partition(" > ")[0], comments=True)
    example_scripts(tmp_path)
    example_fix(tmp_path)
    example_sound(tmp_path)
    shutil.copy(ROOT / "mitigations/speech_gate.py", tmp_path / "my_fix.py")  # as the README does
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Parser, "parse", lambda *given, parse=Parser.parse: stop(parse(*given)))
    monkeypatch.setattr(planning, "planned", stop)  # the sweep parses in several steps
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("gc.disable", lambda: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    if words[0] == "-m":
        assert (ROOT / words[1].replace(".", "/")).with_suffix(".py").is_file()
        if not words[2:]:
            return
        words = ["perf/throughput.py", *words[2:]]  # the one benchmark with flags
    if program == "audio-interference":
        words.insert(0, "audio_interference/__main__.py")
    script = tmp_path / words[0] if (tmp_path / words[0]).exists() else ROOT / words[0]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(Parsed):
        runpy.run_path(str(script), run_name="__main__")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_hold():
    links = [(page, link) for page in PAGES for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text())]
    assert len(links) > 5
    for page, link in links:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, link)
