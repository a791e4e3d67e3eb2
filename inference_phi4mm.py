r"""Phi-4-multimodal on vLLM. It runs code from the checkpoint's repository.

python inference_phi4mm.py --task_id gsm8k --task_split noise \
  --output_path outputs/phi4mm/noise_gsm8k.jsonl
"""

from audio_interference.engines.vllm import Vllm
from audio_interference.inference import Model, Request, main


def prompt(request: Request) -> str:
    clip = "" if request.audio is None else "<|audio_1|>"
    return f"<|user|>{clip}{request.text}<|end|><|assistant|>"


MODEL = Model(
    model_id="microsoft/Phi-4-multimodal-instruct",
    backend=Vllm(
        prompt=prompt,
        # On text-only requests too, as in the paper. Otherwise the baseline would be another model.
        lora_folder="speech-lora",
        # Above this length vLLM rescales every position. The paper's older vLLM left the first 4096 alone.
        short_positions=4096,
        trusted_code="microsoft/Phi-4-multimodal-instruct",  # any other needs --trust_remote_code
        engine_args={
            "max_model_len": 4096,
            "enable_lora": True,
            "max_lora_rank": 320,
            "gpu_memory_utilization": 0.8,
            "limit_mm_per_prompt": {"audio": 1, "image": 0},
        },
    ),
)

if __name__ == "__main__":
    main(MODEL)
