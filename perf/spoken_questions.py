"""Whether a spoken GSM8K question keeps its numbers and signs, in Whisper's transcript of it."""

import re
from collections import Counter
from fractions import Fraction

from transformers.models.whisper.english_normalizer import EnglishNumberNormalizer

from audio_interference.audio import codec
from audio_interference.audio.limits import SPEECH_DBFS
from audio_interference.audio.shaping import at_level
from audio_interference.audio.speech import Utterance, make_speech
from audio_interference.conditions.materials import Materials
from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.whisper import Transcriber
from audio_interference.tasks.loading import spread_subset
from perf.measuring import shared_data, show

SAMPLE = 30
AMOUNT = re.compile(r"(?<![\w.])(-?)([$¢]?)(\d*\.?\d+)(%?)(?:/(\d+))?")


def amounts(text: str) -> Counter[tuple[Fraction, str]]:
    """Each with its unit. "Two dollars and fifty cents" and "$2.50" are the same."""
    text = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d):00", "", text.lower())
    text = re.sub(r"[,?!;]|\.(?!\d)", " ; ", text)
    text = re.sub(r"(?<![\d.])\.(?=\d)", "0.", re.sub(r"(?<=\w)-", " ", text))
    text = re.sub(r" ?(?:over|slash|/) ?(?=\d)", "/", EnglishNumberNormalizer()(text).replace("one", "1"))
    found: Counter[tuple[Fraction, str]] = Counter()
    for minus, money, number, percent, denominator in AMOUNT.findall(text):
        value = Fraction(minus + number) / (int(denominator or 1) or 1) / (100 if money == "¢" else 1)
        found[value, "$" if money else percent] += 1
    return found


def main() -> None:
    materials = Materials()
    task, condition = materials.listening(f"spoken:{shared_data() / 'benchmarks' / 'gsm8k.jsonl'}")
    stimuli = materials.stimuli(task, condition, 0, None)
    assert stimuli.clips
    with_signs = [each for each in stimuli.questions if re.search(r"\$|\d/\d|\s[-.]\d", each.spoken)]
    whisper = Transcriber(find_checkpoint("openai/whisper-tiny"), "cpu")
    for name, questions in {"all": stimuli.questions, "those with money, a fraction or a minus": with_signs}.items():
        sample = spread_subset(questions, SAMPLE)
        today = [Utterance(*stimuli.clips.identify(question).name.split(": ", 1)) for question in sample]
        as_written = [Utterance(each.voice, question.spoken) for each, question in zip(today, sample, strict=True)]
        for way, utterances in {"as written": as_written, "as pronounced": today}.items():
            make_speech(utterances)
            kept = 0
            for question, utterance in zip(sample, utterances, strict=True):
                (transcript,) = whisper.transcribe([at_level(codec.decode(utterance.path), SPEECH_DBFS)])
                if is_lost := bool(amounts(question.spoken) - amounts(transcript)):
                    print(f"  {question.spoken}\n  was heard as: {transcript}")
                kept += not is_lost
            show(f"of {SAMPLE} from {name}, {way}, those that keep every number and sign", kept, "")


if __name__ == "__main__":
    main()
