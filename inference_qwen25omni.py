r"""Qwen2.5-Omni (7B or 3B) on vLLM.

python inference_qwen25omni.py --task_id gsm8k --task_split silence \
  --output_path outputs/qwen25omni/silence_gsm8k.jsonl
"""

from audio_interference.engines.vllm import Vllm
from audio_interference.inference import Model, Request, main

SYSTEM = (
    "You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving "
    "auditory and visual inputs, as well as generating text and speech."
)


def prompt(request: Request) -> str:
    # Qwen's chat template, written out: vLLM's chat API would add "Audio 1: " or a newline.
    clip = "" if request.audio is None else "<|audio_bos|><|AUDIO|><|audio_eos|>"
    return (
        f"<|im_start|>system\n{SYSTEM}<|im_end|>\n"
        f"<|im_start|>user\n{clip}{request.text}<|im_end|>\n"
        "<|im_start|>assistant\n"
    )


MODEL = Model(
    model_id="Qwen/Qwen2.5-Omni-7B",
    backend=Vllm(
        prompt=prompt,
        engine_args={"limit_mm_per_prompt": {"audio": 1, "image": 0, "video": 0}},
    ),
)

if __name__ == "__main__":
    main(MODEL)
