"""The harness alone, on MMLU, with an engine that answers at once.

Every question is read and checked before a model loads, so a larger file starts later. Clips add no memory as a task
grows, since only a few are prepared ahead of the engine.
"""

import time
from pathlib import Path

from perf.measuring import a_tenth_of, measure, scratch, shared_data, show, wait_for_first_row

DRAW_ONLY = """
import numpy as np
generator = np.random.default_rng(0)
for _ in range(14042):
    generator.standard_normal(80000, dtype=np.float32) * np.float32(0.01)
"""


def run(task: Path, condition: str, out: Path, *flags: object) -> tuple[float, float, float]:
    """Seconds in all, seconds to the first saved answer, and peak memory."""
    start, first = time.perf_counter(), []
    job = ["perf/inference_idle.py", "--task_id", task, "--task_split", condition, "--output_path", out, *flags]
    usage = measure(*job, watch=lambda: first.append(wait_for_first_row(out)))
    return usage.seconds, first[0] - start, usage.peak_mib


def main() -> None:
    mmlu = shared_data() / "benchmarks" / "mmlu.jsonl"
    with scratch() as folder:
        seconds, _, _ = run(mmlu, "noise", folder / "noise")
        show("all of MMLU with noise, against drawing the noise", seconds / measure("-c", DRAW_ONLY).seconds, at_most=2)
        tenth = a_tenth_of(mmlu, folder)
        long = "noise:duration=30"
        _, first, peak = run(mmlu, long, folder / "whole")
        for name, (_, its_first, its_peak) in {
            "--limit 1404": run(mmlu, long, folder / "limited", "--limit", 1404),
            "a file of 1,405 rows": run(tenth, long, folder / "part"),
        }.items():
            show(f"peak memory, against {name}", peak / its_peak, at_most=1.2)
            show(f"time to the first saved answer, against {name}", first / its_first, at_most=1.5)
        show("peak memory", peak, " MiB")
        show("time to the first saved answer", first, " s")


if __name__ == "__main__":
    main()
