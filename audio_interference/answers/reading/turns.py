"""Finding where a model may have run on past its reply, into another turn or a question of its own."""

import re
from itertools import islice

from audio_interference.answers.reading.patterns import pattern

_END_TOKEN = pattern(r"<(?:\|(?:im_end|im_start|endoftext|end_of_text|eot_id|end|return|user)\||/s|end_of_turn)>")
_HEADING = pattern(
    r"\n[ #*\[]{0,6}+(?=[AEFINPQUYu问])(?:"
    r"(?:(?:(?:New|Next|Another|Follow-up) )?(?:[Qq]uestion|QUESTION|[Pp]roblem|Example|Exercise)(?: \d{1,3})?"
    r"|Q|User|USER|Instruction|问题)"
    r"[*\]]{0,2}(?:[:：]|\r?\n)"
    r"|user\r?\n|INST\]|Answer the following|You are an? (?:helpful|AI) )"
)
_HUMAN = "Human:"
_SPEAKER = pattern(r"Human:|\n[Uu]ser[:\r\n]")
_GLUED_HUMAN = pattern(r"Human:(?<=[\w.!]Human:)")  # Qwen writes it straight after its last word
_OPTIONS_FOLLOW = pattern(r"\?\s{1,4}\(?A[).:] ")
_WORD_PROBLEM = pattern(r".*\d.*(?:[Hh]ow (?:many|much|\w+ (?:is|are|does|did|will))|[Ww]hat)\b")
_LISTED_OPTION = pattern(r"(?m)^\(?[A-J][).:] (.+)")
_FACTS_AND_QUESTION = pattern(r"[^\n?\d]{0,200}+\d[^\n?]{0,400}\. [^\n?]{0,200}\?")
_OWN_DOUBT = pattern(r"(?i)\b(?:I|we|wait|but|so|hmm|check)\b")
_MOST_TRIED = 3


def may_run_on(text: str) -> bool:
    """A quick test, for the many replies that do not."""
    if ("<" in text and _END_TOKEN.search(text)) or ("H" in text and _HUMAN in text):
        return True
    return bool(_HEADING.search(text) or ("?" in text and _bare_question(text) > 0))


def end_of_turn(text: str) -> int | None:
    """Where the model signed off or handed over. A response that echoes its chat template has many such places."""
    found = [_END_TOKEN.search(text)] if "<" in text else []
    if "H" in text:
        found.append(_GLUED_HUMAN.search(text))
    # Unless an assistant replies, "Human:" may as well head a row of the working.
    if (assistant := text.rfind("ssistant")) > 0:
        found.append(_SPEAKER.search(text, 0, assistant))
    end = min((place.start() for place in found if place), default=0)
    return end if end > 0 and text[:end].strip() and not text.startswith("system") else None


def question_starts(text: str) -> list[int]:
    """The first places at which another question seems to begin."""
    headings = islice(_HEADING.finditer(text), _MOST_TRIED)
    places = [heading.start() for heading in headings if not _is_a_step(heading)]
    return sorted(place for place in [*places, text.find(_HUMAN), _bare_question(text)] if place > 0)


def options_after(text: str, place: int) -> list[str]:
    """Those that the question here lists, if any."""
    start = _OPTIONS_FOLLOW.search(text, place, place + 600)
    return _LISTED_OPTION.findall(text, start.start(), start.start() + 600) if start else []


def is_whole_problem(text: str, place: int) -> bool:
    """Whether a finished sentence is followed by a heading, facts and a question."""
    heading = _HEADING.match(text, place)
    return bool(heading and text[:place].rstrip().endswith(".") and _FACTS_AND_QUESTION.match(text, heading.end()))


def lists_the_opening(text: str, place: int) -> bool:
    """Whether the words before this question are among its options, as when "Rain." only names the sound."""
    return ") " + text[:place].strip(" .*\r\n").lower() in text[place : place + 1000].lower()


def _is_a_step(heading: re.Match[str]) -> bool:
    """Questions numbered from 1 are steps of the working."""
    return any(map(str.isdigit, heading[0])) and "Question 1" in heading.string[: heading.end()]


def _bare_question(text: str) -> int:
    """The start of a question that no heading opens. Only the first counts: a model that quizzes itself asks more."""
    mark = text.find("?")
    if (inline := text.rfind(" Question: ", max(0, mark - 400), max(0, mark))) > 0:
        return inline
    start = text.rfind("\n", 0, max(mark, 0))
    if start < 0 or mark - start > 400 or _OWN_DOUBT.search(text, start, mark):
        return -1
    after_an_answer = "answer" in text[max(0, start - 100) : start].lower()
    is_problem = _OPTIONS_FOLLOW.match(text, mark) or (after_an_answer and _WORD_PROBLEM.match(text, start + 1, mark))
    return start if is_problem else -1
