"""The time that --early_stop saves on real vLLM, against the share of samples that it saves.

A tiny checkpoint writes no answers, so each of its responses is replaced by a real model's once it is finished.

The 800 questions repeat the same 100. A vote's later samples wait for its earlier ones, so a run ends with a few rounds
in which the engine is nearly empty. That is why a short run saves less time.
"""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from audio_interference.inference import Completion, Engine, Request
from audio_interference.inference.command import read_run
from audio_interference.inference.flags import build_parser
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import find_script
from audio_interference.inference.tally import Tally
from perf.measuring import scratch, shared_data, show, timed, tiny_vllm

# A vote's later samples wait for its earlier ones, so a run ends with a few rounds in which the engine is nearly empty.
# That is much of a short run's time. The long one repeats the same questions.
SHORT, LONG = 100, 800


@dataclass
class WithRealAnswers:
    engine: Engine
    responses: list[list[str]]
    samples: int = 0

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        for completion in self.engine.generate(requests):
            self.samples += 1
            question, sample = map(int, completion.id.split("#"))
            yield replace(completion, text=self.responses[question][sample], finish_reason="stop")


def compare(flags: list[str], folder: Path) -> None:
    (source,) = (shared_data() / "responses" / "arc_multi").glob("*.jsonl")
    rows = list(map(json.loads, source.read_bytes().splitlines()))
    rows = list(islice(cycle(rows), LONG))
    for count in SHORT, LONG:
        questions = (
            # Numbered, or the engine would find the copies in its cache.
            {
                "id": str(number),
                "question": f"{number}. {row['query']}",
                "choices": row["choices"],
                "answer": row["answer"],
            }
            for number, row in enumerate(rows[:count])
        )
        (folder / f"{count}.jsonl").write_text("\n".join(map(json.dumps, questions)))
    flags = [*flags, "--output_path", str(folder / "out.jsonl")]
    script = find_script("qwen25omni")
    parser = build_parser(script.model)
    vllm = script.model.backend.load(parser.parse(flags))

    def vote(count: int, *more: str) -> tuple[float, int]:
        engine = WithRealAnswers(vllm, [row["response"] for row in rows])
        _, run = read_run(script, parser.parse([*flags, "--task_id", str(folder / f"{count}.jsonl"), *more]))
        run.path.unlink(missing_ok=True)
        with Tally(run.path.name, count) as tally:
            return timed(lambda: execute(run, lambda: engine, True, tally)), engine.samples

    vote(SHORT)  # it warms the engine
    for count, aim in (SHORT, None), (LONG, 0.8):
        (whole_seconds, whole), (early_seconds, early) = vote(count), vote(count, "--early_stop")
        time_saved = 1 - early_seconds / whole_seconds
        show(f"samples of 8, on {count} questions", 8 * early / whole, "", at_most=4.8)
        show("time saved", 100 * time_saved, "%")
        show("against the share of samples saved", time_saved / (1 - early / whole), at_least=aim)


def main() -> None:
    if not sys.argv[1:]:  # start again, under the variables that the CPU engine needs
        variables, model, engine_flags = tiny_vllm()
        vote = ["--task_split", "silence", "--temperature", "0.5", "--num_samples", "8", "--max_tokens", "128"]
        command = [sys.executable, "-m", "perf.voting", "--model_id", model, *vote, *engine_flags]
        os.execve(sys.executable, command, os.environ | variables)
    with scratch() as folder:
        compare(sys.argv[1:], folder)


if __name__ == "__main__":
    main()
