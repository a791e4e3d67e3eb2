"""A sweep of 12 cells on real vLLM, report included, against one process a cell.

A sweep gains by starting vLLM only once. With real checkpoints it saves as many starts, but they are a smaller share
of the time.
"""

from perf.measuring import measure, scratch, shared_data, show, tiny_vllm

CONDITIONS = ["silence", "silence:duration=1", "noise", "filler"]


def main() -> None:
    variables, model, engine_flags = tiny_vllm()
    tasks = [shared_data() / "benchmarks" / f"{name}.jsonl" for name in ("gsm8k", "arc_challenge")]
    flags = ["--limit", 50, "--max_tokens", 8, *engine_flags]
    cells = [[], ["--seed", "1"], *(["--task_split", condition] for condition in CONDITIONS)]
    with scratch() as folder:
        grid = ["--models", f"qwen25omni={model}", "--tasks", *tasks, "--conditions", *CONDITIONS]
        together = measure("sweep.py", *grid, *flags, "--output_dir", folder / "sweep", env=variables).seconds
        single = [
            "inference_qwen25omni.py",
            "--model_id",
            model,
            *flags,
            "--output_path",
            folder / "cell",
            "--overwrite",
        ]
        apart = sum(
            measure(*single, "--task_id", task, *cell, env=variables).seconds for task in tasks for cell in cells
        )
        show("the sweep", together, " s")
        show("the sweep's speed against a process a cell", apart / together, at_least=3)


if __name__ == "__main__":
    main()
