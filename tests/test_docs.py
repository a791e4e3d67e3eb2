import re

from tests.support import tiny
from tests.support.scripts import ROOT, read_rows, refusal, run


def example_scripts(folder):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "models.md").read_text(), re.DOTALL)
    assert all(len(example.splitlines()) <= 40 for example in examples)
    paths = [folder / "inference_mine.py", folder / "inference_function.py"]
    for path, example in zip(paths, examples, strict=True):
        path.write_text(example)
    return paths


def test_the_example_script_runs_and_scores_outside_the_checkout(tmp_path, out):
    script, _ = example_scripts(tmp_path)
    job = [script, "--model_id", tiny.checkpoint("qwen2audio"), "--task_id", "sample_arc", "--task_split", "silence"]
    job += ["--limit", 8, "--max_tokens", 4, "--output_path", out]
    run(*job, cwd=tmp_path)
    assert run("evaluate.py", "--input_path", out).stdout.endswith("/8)\n")
    script.write_text(script.read_text().replace("is irrelevant", "is noise"))
    assert "prompt_format" in refusal(*job, cwd=tmp_path)


def test_the_function_example(tmp_path, out):
    _, script = example_scripts(tmp_path)
    run(script, "--task_id", "sample_arc", "--task_split", "noise", "--output_path", out, cwd=tmp_path)
    assert {row["response"] for row in read_rows(out)} == {"Answer: B"}
    script.write_text(script.read_text().replace("in requests]", "in requests[1:]]"))
    assert "a string for each" in refusal(script, "--task_id", "sample_arc", "--output_path", tmp_path / "other")
