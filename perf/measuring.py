"""Measuring whole processes, and printing a ratio beside its target."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def shared_data() -> Path:
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        sys.exit(f"This benchmark reads real benchmarks, responses and sounds from {folder}, which is absent.")
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="audio-interference-perf-") as folder:
        yield Path(folder)


def a_tenth_of(whole: Path, folder: Path) -> Path:
    tenth = folder / "tenth.jsonl"
    with whole.open("rb") as source, tenth.open("wb") as target:
        target.writelines(islice(source, 0, None, 10))
    return tenth


def measure(
    *arguments: object, env: Mapping[str, object] | None = None, watch: Callable[[], None] | None = None
) -> Usage:
    """Run Python with these arguments. Linux counts our memory towards the child's peak, so stay small."""
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], cwd=ROOT, env=variables, stdout=log, stderr=log
        )
        if watch:
            watch()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{arguments[0]} failed:\n{log.read()[-3000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 2**20)


def best_of(count: int, *jobs: Sequence[object]) -> list[Usage]:
    """The jobs take turns, so that a busy spell of the machine falls on all alike. Noise only ever adds time."""
    rounds = [[measure(*job) for job in jobs] for _ in range(count)]
    return [min(usages, key=lambda usage: usage.cpu_seconds) for usages in zip(*rounds, strict=True)]


def show(what: str, value: float, unit: str = "x", at_most: float | None = None, at_least: float | None = None) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"  (at most {at_most:g}: {'met' if value <= at_most else 'MISSED'})"
    if at_least is not None:
        verdict = f"  (at least {at_least:g}: {'met' if value >= at_least else 'MISSED'})"
    print(f"{what}: {value:.2f}{unit}{verdict}", flush=True)


def wait_for_first_row(result: Path) -> float:
    """The moment at which a run's journal gets a row."""
    journal = Path(f"{result}.partial")
    while not result.exists():
        with suppress(FileNotFoundError), journal.open("rb") as file:
            if file.readline() and file.readline():
                break
        time.sleep(0.005)
    return time.perf_counter()


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def tiny_vllm(name: str = "qwen25omni") -> tuple[dict[str, str], str, list[str]]:
    """The variables, checkpoint and flags for a tiny model on real vLLM, with the engine core in its own process."""
    from tests.support import cpu_vllm, tiny

    flags = [
        "--max_model_len",
        "2048",
        *cpu_vllm.engine_flags(name),
        "--engine_arg",
        f"kv_cache_memory_bytes={1 << 29}",
    ]
    return cpu_vllm.environment() | cpu_vllm.OWN_PROCESS, str(tiny.checkpoint(name)), flags
