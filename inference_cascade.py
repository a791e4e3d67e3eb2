r"""Whisper transcribes the clip, and a text model reads the transcript with the question. Runs on a CPU.

python inference_cascade.py --task_id sample_arc --task_split noise \
  --output_path outputs/cascade/noise_sample_arc.jsonl
"""

from audio_interference.engines.cascade import Cascade
from audio_interference.inference import Model, Request, main


def prompt(request: Request, transcript: str | None) -> str:
    # Whisper invents words for silence and noise. They stand where the clip would: before the question.
    return f"{transcript}\n{request.text}" if transcript else request.text


MODEL = Model(
    model_id="google/flan-t5-base",
    backend=Cascade(prompt=prompt, asr_model_id="openai/whisper-tiny"),
)

if __name__ == "__main__":
    main(MODEL)
