r"""Any OpenAI-compatible endpoint that takes `input_audio`: vllm serve, OpenAI or Gemini.

python inference_openai.py --base_url http://localhost:8000/v1 --model_id Qwen/Qwen2.5-Omni-7B \
  --task_id arc --task_split noise --output_path outputs/served/noise_arc.jsonl
"""

from audio_interference.engines.openai import OpenAI
from audio_interference.inference import Messages, Model, Request, main


def prompt(request: Request) -> Messages:
    clip = [] if request.audio is None else [{"type": "audio"}]
    return [{"role": "user", "content": [*clip, {"type": "text", "text": request.text}]}]


MODEL = Model(backend=OpenAI(prompt=prompt))

if __name__ == "__main__":
    main(MODEL)
