r"""Any audio chat model that vLLM supports, through the checkpoint's own chat template.

python inference_vllm.py --model_id Qwen/Qwen3-Omni-30B-A3B-Instruct --task_id arc --task_split silence \
  --output_path outputs/qwen3omni/silence_arc.jsonl
"""

from audio_interference.engines.vllm import VllmChat
from audio_interference.inference import Messages, Model, Request, main


def prompt(request: Request) -> Messages:
    clip = [] if request.audio is None else [{"type": "audio"}]
    return [{"role": "user", "content": [*clip, {"type": "text", "text": request.text}]}]


MODEL = Model(
    backend=VllmChat(
        prompt=prompt,
        engine_args={
            # Or vLLM would set memory aside for pictures and video.
            "limit_mm_per_prompt": {"audio": 1, "image": 0, "video": 0},
        },
    ),
)

if __name__ == "__main__":
    main(MODEL)
