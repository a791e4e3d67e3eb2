"""The scoring scripts on 14,042 real long responses, against a loop that only parses the lines."""

from itertools import cycle, islice

from perf.measuring import best_of, scratch, shared_data, show

ROWS = 14_042
PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def main() -> None:
    sources = sorted((shared_data() / "responses" / "mmlupro_answer_line").glob("*.jsonl"))
    lines = [line + b"\n" for source in sources for line in source.read_bytes().splitlines()]
    with scratch() as folder:
        small, large = folder / "small.jsonl", folder / "large.jsonl"
        for path, count in (small, ROWS), (large, 10 * ROWS):
            with path.open("wb") as file:
                file.writelines(islice(cycle(lines), count))
        parsing, scoring = best_of(9, ["-c", PARSE_ONLY, small], ["evaluate.py", "--input_path", small])
        show("evaluate.py, CPU time against parsing", scoring.cpu_seconds / parsing.cpu_seconds, at_most=4)
        show("evaluate.py, peak memory", scoring.peak_mib, " MiB", at_most=60)
        for script, flags in (
            ("evaluate.py", ["--input_path"]),
            ("influence_rate.py", ["--input_path", "--target_path"]),
        ):
            jobs = ([script, *(f"{flag}={path}" for flag in flags)] for path in (small, large))
            once, tenfold = best_of(3, *jobs)
            show(f"{script}, CPU time at ten times the rows", tenfold.cpu_seconds / once.cpu_seconds, at_most=10)
            added_bytes = (tenfold.peak_mib - once.peak_mib) * 2**20 / (9 * ROWS * len(flags))
            show(f"{script}, memory a row against the row's size", added_bytes / (small.stat().st_size / ROWS))


if __name__ == "__main__":
    main()
