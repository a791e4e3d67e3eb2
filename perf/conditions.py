"""The report's time and memory as a study grows from 10 conditions to 100."""

from perf.measuring import measure, scratch, shared_data, show


def main() -> None:
    task, usages = shared_data() / "benchmarks" / "arc_challenge.jsonl", []
    for count in 10, 100:
        conditions = [f"noise:duration=0.1,dbfs={-20 - place / 2}" for place in range(count)]
        with scratch() as folder:
            grid = [
                "--models",
                "perf/inference_replay.py=1",
                "--tasks",
                task,
                "--limit",
                300,
                "--conditions",
                *conditions,
            ]
            measure("sweep.py", *grid, "--output_dir", folder)
            usages.append(usage := measure("report.py", "--input_dir", folder))
        show(f"{count} conditions", usage.seconds, f" s, in {usage.peak_mib:.0f} MiB")
    few, many = usages
    runs = (100 + 2) / (10 + 2)
    show("the time", many.seconds / few.seconds, at_most=runs)
    show("the memory", many.peak_mib / few.peak_mib, at_most=runs)


if __name__ == "__main__":
    main()
