r"""Gemini, through Google's OpenAI-compatible endpoint. The key comes from GEMINI_API_KEY.

python inference_gemini.py --model_id gemini-3.8-flash \
  --task_id arc --task_split noise --output_path outputs/gemini/noise_arc.jsonl

From version 3.6, Gemini ignores the temperature and always samples, so add --repeats 4.
"""

from audio_interference.engines.openai import OpenAI, Service
from audio_interference.inference import Messages, Model, Request, Sampling, main

GOOGLE = Service(url="https://generativelanguage.googleapis.com/v1beta/openai/", key_variable="GEMINI_API_KEY")


def prompt(request: Request) -> Messages:
    clip = [] if request.audio is None else [{"type": "audio"}]
    return [{"role": "user", "content": [*clip, {"type": "text", "text": request.text}]}]


MODEL = Model(
    backend=OpenAI(prompt=prompt, service=GOOGLE),
    sampling=Sampling(max_tokens=None),  # as in the paper: Gemini counts its thinking against a cap
)

if __name__ == "__main__":
    main(MODEL)
