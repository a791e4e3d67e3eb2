"""Clips in which a voice says something."""

from collections.abc import Sequence

from audio_interference.audio import codec
from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.folders import report_bad_clips
from audio_interference.audio.speech import MOST_CHARACTERS, VOICES, Utterance, check_speakable, make_speech
from audio_interference.conditions.clips import Shape
from audio_interference.conditions.condition import ClipIdentity, Clips, Heard, Replayed
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed

_TOO_LONG = f"has over {MOST_CHARACTERS:,} characters to speak"


class SpokenClips(Clips):
    def __init__(self, words: dict[str, str], dbfs: float, skip_bad: bool) -> None:
        """`words` are by the question's id. The same words always get the same voice."""
        self._shape = Shape(dbfs=dbfs)
        self._utterances = {
            question_id: Utterance(VOICES[derive_seed(0, "voice", text) % len(VOICES)], text)
            for question_id, text in words.items()
        }
        self._too_long = {question_id for question_id, text in words.items() if len(text) > MOST_CHARACTERS}
        report_bad_clips([f"question {each} {_TOO_LONG}" for each in sorted(self._too_long)], skip_bad)
        check_speakable(self._utterances[each] for each in words if each not in self._too_long)

    def prepare(self, questions: Sequence[Question]) -> None:
        make_speech(self._utterances[each.id] for each in questions if each.id not in self._too_long)

    def is_prepared(self, questions: Sequence[Question]) -> bool:
        return all(each.id in self._too_long or self._utterances[each.id].path.is_file() for each in questions)

    def identify(self, question: Question) -> ClipIdentity:
        name = str(self._utterances[question.id])
        return ClipIdentity(name, self._shape.fingerprint(name.encode(errors="surrogatepass")))

    def load(self, question: Question) -> Samples:
        if question.id in self._too_long:
            raise BadClipError(_TOO_LONG)
        path = self._utterances[question.id].path
        try:
            return self._shape.apply(codec.decode(path))
        except BadClipError as error:
            raise BadClipError(f"{error}. Delete {path}, and it is made again") from None


def replay_speech(heard: Heard, dbfs: float) -> Replayed:
    """From the cache alone. A clip's name is its voice and its words."""
    for _, clip in heard:
        voice, _, text = clip.name.partition(": ")
        if voice in VOICES and (path := Utterance(voice, text).path).is_file():
            yield clip, Shape(dbfs=dbfs).apply(codec.decode(path)), None
