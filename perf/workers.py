"""Four Ray workers against one, after start-up, with an engine that takes 50 ms a question."""

import time
from pathlib import Path

from perf.measuring import measure, scratch, shared_data, show, wait_for_first_row


def seconds_answering(workers: int, out: Path) -> float:
    moments = []

    def watch() -> None:
        moments.append(wait_for_first_row(out))
        while not out.exists():
            time.sleep(0.01)
        moments.append(time.perf_counter())

    task = ["--task_id", shared_data() / "benchmarks" / "gsm8k.jsonl", "--limit", 600, "--task_split", "noise"]
    measure("perf/inference_idle.py", *task, "--latency", 0.05, "--workers", workers, "--output_path", out, watch=watch)
    return moments[1] - moments[0]


def main() -> None:
    with scratch() as folder:
        show(
            "four workers against one",
            seconds_answering(1, folder / "1") / seconds_answering(4, folder / "4"),
            at_least=3.6,
        )


if __name__ == "__main__":
    main()
