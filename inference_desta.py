r"""DeSTA2.5-Audio, through its authors' package (github.com/kehanlu/DeSTA2.5-Audio).

python inference_desta.py --task_id gsm8k --task_split silence \
  --output_path outputs/desta/silence_gsm8k.jsonl
"""

from audio_interference.engines.desta import Desta
from audio_interference.inference import Model, Request, main


def prompt(request: Request) -> str:
    return request.text if request.audio is None else f"<|AUDIO|>\n{request.text}"


MODEL = Model(
    model_id="DeSTA-ntu/DeSTA2.5-Audio-Llama-3.1-8B",
    backend=Desta(prompt=prompt),
    max_clip_seconds=30,  # Whisper's window; the package drops the rest
)

if __name__ == "__main__":
    main(MODEL)
