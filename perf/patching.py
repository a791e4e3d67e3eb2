"""Eight settings of `scale_encoder` on tiny Qwen2.5-Omni: in one sweep, with a load for each, and in a plain loop.

The sweep also starts vLLM, makes three plain runs and writes a report, which the loop does not. A tiny model on a CPU
does not repay that.
"""

import json
import sys
from pathlib import Path
from typing import Any

from perf.measuring import measure, scratch, shared_data, show, tiny_vllm

FACTORS = [n / 10 for n in range(1, 9)]
QUESTIONS, TOKENS = 50, 32


def plain_loop(folder: str, results: str) -> None:
    """What a researcher would write: Transformers, one load, one question at a time, on the same prompts."""
    import numpy as np
    from transformers import AutoProcessor, Qwen2_5OmniThinkerForConditionalGeneration

    processor = AutoProcessor.from_pretrained(folder)
    model = Qwen2_5OmniThinkerForConditionalGeneration.from_pretrained(folder)
    queries = [json.loads(line)["query"] for line in Path(results).read_bytes().splitlines()]
    for factor in FACTORS:

        def scale(block: Any, inputs: Any, output: Any, factor: float = factor) -> Any:
            return (factor * output[0],) if isinstance(output, tuple) else factor * output

        with model.model.audio_tower.layers[0].register_forward_hook(scale):
            for seed, query in enumerate(queries):
                chat = [{"role": "user", "content": [{"type": "audio"}, {"type": "text", "text": query}]}]
                text = processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
                noise = np.random.default_rng(seed).normal(0, 0.01, 80000)
                inputs = processor(text=text, audio=[noise], return_tensors="pt")
                model.generate(
                    **inputs, do_sample=False, max_new_tokens=TOKENS, eos_token_id=processor.tokenizer.eos_token_id
                )


def main() -> None:
    variables, model, engine_flags = tiny_vllm()
    task = shared_data() / "benchmarks" / "arc_challenge.jsonl"
    flags = ["--limit", QUESTIONS, "--max_tokens", TOKENS, *engine_flags]
    settings = [f"scale_encoder:layer=0,factor={factor}" for factor in FACTORS]
    with scratch() as folder:
        grid = ["--models", f"qwen25omni={model}", "--tasks", task, "--conditions", "noise", "--mitigations", "none"]
        together = measure(
            "sweep.py", *grid, *settings, *flags, "--output_dir", folder / "sweep", env=variables
        ).seconds
        single = ["inference_qwen25omni.py", "--model_id", model, "--task_id", task, "--task_split", "noise", *flags]
        single += ["--output_path", folder / "cell", "--overwrite"]
        apart = sum(measure(*single, "--mitigation", setting, env=variables).seconds for setting in settings)
        looped = measure("-m", "perf.patching", model, folder / "cell").seconds
    show("the sweep, with its baseline, control, plain run and report", together, " s")
    show("its speed against a load for each setting", apart / together)
    show("its speed against a plain Transformers loop", looped / together)


if __name__ == "__main__":
    plain_loop(*sys.argv[1:]) if sys.argv[1:] else main()
