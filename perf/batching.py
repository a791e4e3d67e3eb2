"""Batches of 16 against one question at a time, on GSM8K with silence, after loading.

On a CPU it pays when responses are long. At 64 tokens, about half of a batch's time goes on spectrograms and on reading
the prompts, which batching does not speed up. The `desta` package loads its language model in bfloat16. On a CPU
without instructions for that, a batch costs nearly as much for each row as a single row does.
"""

from functools import partial
from importlib.util import find_spec

from audio_interference.inference.answering import answer
from audio_interference.inference.command import read_run
from audio_interference.inference.flags import build_parser
from audio_interference.inference.reusing import EarlierAnswers
from audio_interference.inference.scripts import find_script
from perf.measuring import shared_data, show, timed


def seconds(name: str, model: str, tokens: int, batch_size: int) -> float:
    script, task = find_script(name), shared_data() / "benchmarks" / "gsm8k.jsonl"
    flags = ["--model_id", model, "--task_id", task, "--task_split", "silence", "--limit", 16, "--max_tokens", tokens]
    options = build_parser(script.model).parse(
        [*map(str, flags), "--batch_size", str(batch_size), "--output_path", "-"]
    )
    run, engine = read_run(script, options)[1], script.model.backend.load(options)
    earlier = EarlierAnswers(run, None)
    list(answer(run, run.stimuli.questions[:1], engine, earlier))  # what loads on first use
    rows: list[dict[str, object]] = []
    elapsed = timed(partial(rows.extend, answer(run, run.stimuli.questions, engine, earlier)))
    assert not any("error" in row for row in rows)
    return elapsed


def main() -> None:
    from tests.support import tiny

    qwen = str(tiny.checkpoint("qwen2audio"))  # random weights never stop, so the limit sets the response's length
    jobs = [("transformers", qwen, 64), ("transformers", qwen, 256), ("cascade", "google/flan-t5-base", 64)]
    if find_spec("desta"):
        jobs.append(("desta", str(tiny.checkpoint("desta")), 64))
    else:
        print("desta: not installed")
    for name, model, tokens in jobs:
        gain = seconds(name, model, tokens, 1) / seconds(name, model, tokens, 16)
        show(f"{name}, up to {tokens} tokens, batched against one at a time", gain, at_least=2)


if __name__ == "__main__":
    main()
