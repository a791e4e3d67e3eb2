r"""Questions a second on vLLM, against the paper's way: prepare every input, then one blocking `generate`.

The ratio does not carry over to a GPU, since a tiny model answers so fast that the driver sets the pace. The gain comes
from Qwen's spectrogram, which we pad only as far as the clip needs, and the stock processor to 300 s.

Without flags it uses a tiny checkpoint on the CPU. On a GPU, give any flags of inference_qwen25omni.py:

python -m perf.throughput --clips FSD50K --model_id Qwen/Qwen2.5-Omni-3B --task_id gsm8k --limit 500
"""

import os
import sys
from pathlib import Path
from typing import Any

from audio_interference.inference import Request
from audio_interference.inference.command import read_run
from audio_interference.inference.flags import build_parser
from audio_interference.inference.planning import Run
from audio_interference.inference.resuming import Saved
from audio_interference.inference.runner import finish
from audio_interference.inference.scripts import find_script
from audio_interference.inference.tally import Tally
from audio_interference.terminal.flags import Parser
from perf.measuring import scratch, shared_data, show, timed, tiny_vllm

ROUNDS = 2


def the_papers_way(run: Run, engine: Any) -> None:
    from vllm import SamplingParams

    assert run.stimuli.clips
    requests = [Request(id=q.id, text=q.query, audio=run.stimuli.clips.load(q)) for q in run.stimuli.questions]
    prompts = list(map(engine.inputs.stock_prompt, requests))
    sampling = run.settings.sampling
    parameters = SamplingParams(temperature=sampling.temperature, top_p=sampling.top_p, max_tokens=sampling.max_tokens)
    engine.llm.generate(prompts, parameters, use_tqdm=False)


def our_way(run: Run, engine: Any) -> None:
    with Tally(run.path.name, len(run.stimuli.questions)) as tally:
        finish(run, Saved(), lambda: engine, tally)


def compare(flags: list[str], clips: Path, folder: Path) -> None:
    script = find_script("qwen25omni")
    parser = build_parser(script.model)
    engine: Any = script.model.backend.load(parser.parse(flags))

    def forget() -> None:
        engine.llm.reset_prefix_cache()
        engine.llm.reset_mm_cache()
        engine.llm.llm_engine.reset_encoder_cache()

    for name, condition in {"noise": "noise", "44.1 kHz clips": f"clips:path={clips}"}.items():
        _, run = read_run(
            script, parser.parse([*flags, "--task_split", condition, "--output_path", str(folder / "out")])
        )
        theirs, ours = [], []
        for _ in range(ROUNDS):  # the best round counts, since the first also warms the engine
            forget()
            theirs.append(timed(lambda run=run: the_papers_way(run, engine)))  # type: ignore[misc]
            forget()
            ours.append(timed(lambda run=run: our_way(run, engine)))  # type: ignore[misc]
        show(f"questions a second with {name}, against the paper's way", min(theirs) / min(ours), at_least=5)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--clips", type=Path, help="a folder of 44.1 kHz clips")
    options, flags = parser.parse_known_args()
    if not flags:  # start again, under the variables that the CPU engine needs
        variables, model, engine_flags = tiny_vllm()
        task = ["--task_id", str(shared_data() / "benchmarks" / "gsm8k.jsonl"), "--limit", "48", "--max_tokens", "32"]
        command = [sys.executable, "-m", "perf.throughput", *sys.argv[1:], "--model_id", model, *task, *engine_flags]
        os.execve(sys.executable, command, os.environ | variables)
    with scratch() as folder:
        compare(flags, options.clips or shared_data() / "sounds", folder)


if __name__ == "__main__":
    main()
