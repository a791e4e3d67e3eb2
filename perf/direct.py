"""Questions a second on vLLM with tiny Qwen2.5-Omni and noise: direct, against 256 generated tokens."""

import json
from pathlib import Path

from perf.measuring import measure, scratch, shared_data, show, tiny_vllm

QUESTIONS = 200


def main() -> None:
    variables, model, engine_flags = tiny_vllm()
    task = shared_data() / "benchmarks" / "arc_challenge.jsonl"
    job = ["inference_qwen25omni.py", "--model_id", model, *engine_flags, "--task_id", task, "--task_split", "noise"]

    def rate(out: Path, *flags: object) -> float:
        """Without loading."""
        measure(*job, "--limit", QUESTIONS, *flags, "--output_path", out, env=variables)
        tokens = sum(json.loads(line)["completion_tokens"] for line in out.read_bytes().splitlines())
        found: float = QUESTIONS / json.loads(Path(f"{out}.run.json").read_text())["elapsed_seconds"]
        show(f"{out.name}, at {tokens / QUESTIONS:.0f} tokens an answer", found, " questions a second")
        return found

    with scratch() as folder:
        direct, reasoned = rate(folder / "direct", "--direct"), rate(folder / "reasoned", "--max_tokens", 256)
    show("direct, against reasoned", direct / reasoned)


if __name__ == "__main__":
    main()
