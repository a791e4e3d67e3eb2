"""The CPU time that the driver spends on a question with a new 5 s clip, for each of the paper's vLLM models.

The engine core runs in its own process, as on a GPU, and is not counted. However fast the GPU is, one driver
cannot feed it more questions a second than this allows.

The model's own processor takes well over half of that time.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from audio_interference.inference.command import read_run
from audio_interference.inference.flags import build_parser
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import find_script
from audio_interference.inference.tally import Tally
from perf.measuring import scratch, shared_data, show, tiny_vllm

QUESTIONS = {"qwen25omni": 128, "voxtral": 128, "phi4mm": 24}  # its LoRA takes a CPU seconds a question


def profile(name: str, flags: list[str], folder: Path) -> None:
    script, task = find_script(name), shared_data() / "benchmarks" / "arc_challenge.jsonl"
    parser = build_parser(script.model)
    flags = [*flags, "--task_id", str(task), "--task_split", "noise", "--output_path", str(folder / name)]
    engine: Any = script.model.backend.load(parser.parse(flags))
    spent: dict[str, float] = defaultdict(float)

    def count(owner: object, method: str, part: str) -> None:
        original = getattr(owner, method)

        def counted(*arguments: object, **keywords: object) -> object:
            start = time.thread_time()
            result = original(*arguments, **keywords)
            spent[part] += time.thread_time() - start
            return result

        setattr(owner, method, counted)

    count(engine.inputs, "render", "the model's processor")
    count(engine.llm.llm_engine, "add_request", "vLLM's hand-over to its core")

    def seconds_each(questions: int, seed: int) -> float:
        """Each seed draws other noise, so no clip is in a cache."""
        own = ["--limit", str(questions), "--max_tokens", "1", "--seed", str(seed)]
        _, run = read_run(script, parser.parse([*flags, *own]))
        spent.clear()
        start = time.process_time()
        with Tally(name, questions) as tally:
            execute(run, lambda: engine, overwrite=True, tally=tally)
        assert not tally.failed
        return (time.process_time() - start) / questions

    seconds_each(2, seed=1)  # what loads on first use
    clip = seconds_each(QUESTIONS[name], seed=2)
    show(f"{name}, the driver's CPU time for a new clip and its question", 1000 * clip, " ms", at_most=30)
    for part, seconds in spent.items():
        show(f"{name}, of which {part}", 100 * seconds / QUESTIONS[name] / clip, "%")
    show(f"{name}, its ceiling", 1 / clip, " questions a second")


def main() -> None:
    if sys.argv[1:]:
        with scratch() as folder:
            return profile(sys.argv[1], sys.argv[2:], folder)
    for name in QUESTIONS:  # each in a process with the variables that the CPU engine needs
        variables, model, flags = tiny_vllm(name)
        command = [sys.executable, "-m", "perf.vllm_driver", name, "--model_id", model, *flags]
        subprocess.run(command, env=os.environ | variables, check=True)


if __name__ == "__main__":
    main()
