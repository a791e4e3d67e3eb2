"""Identifying a 4 GB checkpoint, the first time and the second, against reading it once."""

import os
import time
from pathlib import Path

from audio_interference.provenance.weights import fingerprint
from perf.measuring import scratch, show, timed

BLOCK_BYTES, BLOCKS = 1 << 20, 4096


def read(file: Path) -> None:
    block = bytearray(BLOCK_BYTES)
    with file.open("rb", buffering=0) as stream:
        while stream.readinto(block):
            pass


def drop_from_memory(file: Path) -> None:
    with file.open("rb") as stream:
        os.fsync(stream.fileno())
        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    with scratch() as folder:
        os.environ["HF_ASSETS_CACHE"] = str(folder / ".cache")
        shard, block = folder / "model.safetensors", os.urandom(BLOCK_BYTES)
        with shard.open("wb") as file:
            file.writelines(block for _ in range(BLOCKS))
        for place, forget in ("on disk", drop_from_memory), ("in memory", read):
            shard.touch()  # so that it is new
            time.sleep(2.1)
            seconds = []
            for job in lambda: read(shard), lambda: fingerprint(folder), lambda: fingerprint(folder):
                forget(shard)
                seconds.append(timed(job))
            reading, first, second = seconds
            show(f"{place}, reading it", reading, " s")
            show(f"{place}, the first time against reading", first / reading, at_most=2)
            show(f"{place}, the second time against reading", second / reading, at_most=0.1)


if __name__ == "__main__":
    main()
