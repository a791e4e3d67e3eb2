r"""Any audio-language model that Transformers supports, on CUDA, Apple silicon or a CPU.

python inference_transformers.py --model_id Qwen/Qwen2-Audio-7B-Instruct --task_id arc --task_split silence \
  --output_path outputs/qwen2audio/silence_arc.jsonl
"""

from audio_interference.engines.transformers import Transformers
from audio_interference.inference import Messages, Model, Request, main


def prompt(request: Request) -> Messages:
    clip = [] if request.audio is None else [{"type": "audio"}]
    return [{"role": "user", "content": [*clip, {"type": "text", "text": request.text}]}]


MODEL = Model(backend=Transformers(prompt=prompt))

if __name__ == "__main__":
    main(MODEL)
