"""Clips in which a voice says something."""

from collections.abc import Sequence

from audio_interference.audio import codec
from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.folders import report_bad_clips
from audio_interference.audio.pronunciation import foreign_letter, pronounced
from audio_interference.audio.speech import MOST_CHARACTERS, VOICES, Utterance, check_speakable, make_speech
from audio_interference.conditions.clips import Shape
from audio_interference.conditions.condition import ClipIdentity, Clips, Heard, Replayed
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed


class SpokenClips(Clips):
    def __init__(self, texts: dict[str, str], dbfs: float, skip_bad: bool) -> None:
        """`texts` are by the question's id."""
        self._shape, self._skip_bad = Shape(dbfs=dbfs), skip_bad
        self._utterances = {question_id: _utterance_of(text) for question_id, text in texts.items()}
        self._checked: set[Utterance] = set()
        self._unspeakable = {each: problem for each, text in texts.items() if (problem := _why_unspeakable(text))}
        report_bad_clips([f"question {each} {problem}" for each, problem in self._unspeakable.items()], skip_bad)
        check_speakable(self._utterances[each] for each in texts if each not in self._unspeakable)

    def prepare(self, questions: Sequence[Question]) -> None:
        speakable = {self._utterances[each.id]: each for each in questions if each.id not in self._unspeakable}
        make_speech(speakable)
        problems = []
        for utterance, question in speakable.items():
            if utterance not in self._checked:
                try:
                    self.load(question)
                except BadClipError as error:
                    problems.append(f"the speech for question {question.id} {error}")
        report_bad_clips(problems, self._skip_bad, "Change the dbfs or the question")
        self._checked.update(speakable)

    def is_prepared(self, questions: Sequence[Question]) -> bool:
        return all(each.id in self._unspeakable or self._utterances[each.id].path.is_file() for each in questions)

    def identify(self, question: Question) -> ClipIdentity:
        name = str(self._utterances[question.id])
        return ClipIdentity(name, self._shape.fingerprint(name.encode(errors="surrogatepass")))

    def load(self, question: Question) -> Samples:
        if problem := self._unspeakable.get(question.id):
            raise BadClipError(problem)
        path = self._utterances[question.id].path
        try:
            samples = codec.decode(path)
        except BadClipError as error:
            raise BadClipError(f"{error}. Delete {path}, and it is made again") from None
        return self._shape.apply(samples)


def _utterance_of(text: str) -> Utterance:
    """The same text always gets the same voice."""
    voice = VOICES[derive_seed(0, "voice", text) % len(VOICES)]
    return Utterance(voice, text if len(text) > MOST_CHARACTERS else pronounced(text))


def _why_unspeakable(text: str) -> str | None:
    if len(text) > MOST_CHARACTERS:
        return f"has over {MOST_CHARACTERS:,} characters to speak"
    if letter := foreign_letter(text):
        return f"has letters such as {letter}, which the English voices cannot read"
    return None


def replay_speech(heard: Heard, dbfs: float) -> Replayed:
    """From the cache alone. A clip's name is its voice and its words."""
    for _, clip in heard:
        voice, _, text = clip.name.partition(": ")
        if voice in VOICES and (path := Utterance(voice, text).path).is_file():
            yield clip, Shape(dbfs=dbfs).apply(codec.decode(path)), None
