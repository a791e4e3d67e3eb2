r"""Voxtral (Mini-3B or Small-24B) on vLLM.

python inference_voxtral.py --task_id mmlu --task_split noise \
  --output_path outputs/voxtral/noise_mmlu.jsonl
"""

from audio_interference.engines.vllm import Vllm
from audio_interference.inference import Messages, Model, Request, Sampling, main


def prompt(request: Request) -> Messages:
    # Mistral's control tokens have no text form, so mistral_common turns these messages into tokens.
    clip = [] if request.audio is None else [{"type": "audio"}]
    return [{"role": "user", "content": [*clip, {"type": "text", "text": request.text}]}]


MODEL = Model(
    model_id="mistralai/Voxtral-Mini-3B-2507",
    sampling=Sampling(temperature=0.2, top_p=0.95),
    backend=Vllm(
        prompt=prompt,
        engine_args={
            "config_format": "mistral",
            "load_format": "mistral",
            "tokenizer_mode": "mistral",
            "limit_mm_per_prompt": {"audio": 1},
        },
    ),
)

if __name__ == "__main__":
    main(MODEL)
