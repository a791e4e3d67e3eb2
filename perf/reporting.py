"""The report for 6 models, 3 full-size tasks and 5 conditions, against `evaluate.py` on each of its files.

The report uses two processes. It takes more CPU time, because it scores every row under two sets of rules.
"""

import shutil

from perf.measuring import measure, scratch, shared_data, show

CONDITIONS = ["silence", "silence:duration=1", "noise:duration=1", "noise:duration=1,dbfs=-20", "filler"]


def main() -> None:
    tasks = sorted((shared_data() / "benchmarks").glob("*.jsonl"))
    with scratch() as folder:
        grid = ["--models", "perf/inference_replay.py=1", "--tasks", *tasks, "--conditions", *CONDITIONS]
        measure("sweep.py", *grid, "--output_dir", folder)
        for number in range(2, 7):
            shutil.copytree(folder / "replay-1", folder / f"replay-{number}")
        scoring = [measure("evaluate.py", "--input_path", file) for file in folder.rglob("*.jsonl")]
        report = measure("report.py", "--input_dir", folder)
        show("the report", report.seconds, " s")
        show(
            f"against scoring its {len(scoring)} files",
            report.seconds / sum(each.seconds for each in scoring),
            at_most=1.5,
        )
        show("the same in CPU time", report.cpu_seconds / sum(each.cpu_seconds for each in scoring))
        show("peak memory, at most: the largest process, three times over", 3 * report.peak_mib, " MiB", at_most=1024)
        show("report.html", (folder / "report.html").stat().st_size / 1e6, " MB", at_most=20)


if __name__ == "__main__":
    main()
