"""Which options a sentence names, and how strongly it backs each."""

import functools
import re
from enum import IntEnum

from audio_interference.answers.choices import LETTERS
from audio_interference.answers.reading.asides import CONCLUDING, is_aside
from audio_interference.answers.reading.markup import comparable
from audio_interference.answers.reading.patterns import pattern


class Backing(IntEnum):
    RULED_OUT = 0  # "it is not marble"
    DESCRIBED = 1  # "I hear water", "marble is a trap": a choice only after a label
    NAMED = 2  # "marble forms under heat"
    SINGLED_OUT = 3  # by its letter or as the last word: "heat turns it into marble"
    CLAIMED = 4  # "the rock is marble", "the sound is water"
    CHOSEN = 5  # "so the rock is marble", "the rock is (C)", "marble fits best"


OPEN, CLOSE = r"""[(\[<$"' ]{0,4}""", r"""[)\]>$"']{0,4}"""
# Before a plain word, A is an article and I a pronoun.
NOT_A_WORD = r"(?![AI] (?!(?:is|was|and|or|because|since|as|seems|would be|which)\b)[a-z\d])"
ALONE = r"(?![A-Za-z\d#]|['’-][A-Za-z]|/[a-z]|\.(?![A-Z][a-z])[A-Za-z]| ?[=^_+])"
APPROVAL = r"(?:is|seems|would be|must be) (?:\w+ ){0,2}?(?:correct|right|best|answer|closest)\b"
# In prose, a capital names an option only where the words around it say so: not in "vitamin C" or "5 °C".
_LETTER = pattern(
    rf"(?:(?i:\b(?:options?|choices?|letter|answer|is|it's|be|so|therefore|thus|hence|choose|pick|select|say|with|or"
    rf"|leaves|leaving))[,:]? {OPEN}|(?<!\w)\(|: ){NOT_A_WORD}([A-J]){ALONE}(?! (?:cells?|major|minor)\b)"
    rf"|(?<![\w°(])([A-J])(?=\)| or \(?[A-J]\b|{CLOSE} {APPROVAL}|(?<=[a-z]{{2}}, .)\.?$)"
    r"|(?:(?<=is )|(?<=option )|(?<=: ))\(([a-h])\)"
)
_LONE_LETTER = pattern(r"[A-J](?![a-z])|\([a-h]\)")  # far quicker than _LETTER

# Each mention is replaced by one private character, so that the patterns below need not know the options.
_BY_LETTER, _BY_WORDS = 0xE000, 0xE010
_OPTION = "[\ue000-\ue01f]"
_MARK = pattern(_OPTION)
_DRESSING = pattern(rf"""(?:\b(?:options?|choices?|letter|the|an?) |[(\["']){{0,4}}({_OPTION})[)\]"']{{0,2}}""")
_LETTER_THEN_WORDS = pattern("([\ue000-\ue00f])[-.:, ]{0,3}[\ue010-\ue01f]|[\ue010-\ue01f] ([\ue000-\ue00f])")
_JOINED = rf"(?:, {_OPTION})*+,? (?:or|and|nor) (?:maybe |perhaps |possibly )?{_OPTION}|/{_OPTION}"
_LIST = pattern(rf"{_OPTION}(?:{_JOINED})*+")

_DENIED_BEFORE = pattern(
    r"(?:n't|\b(?:not|cannot|never|no|nor|neither|without|than|unlike(?:ly)?|instead of|opposed to"
    r"|(?:anything|everything|all) but|except|(?:apart|aside) from"
    r"|eliminat\w+|drop(?= $)|exclud\w+|(?:rules?|ruled|ruling) out|(?:confused|mistaken) (?:with|for)|whether)) "
    r"(?:(?:think|believe|sure|know|tell|say|mean|suggest|indicate)\b(?:(?! but )[^,;])*"
    r"|(?:(?!(?:but|so|because|is|are|was) )[\w']+ ){0,4})$"
)
_DENIED_AFTER = pattern(
    r"(?P<aside>,[^,]{0,60},| \([^()]{0,60}\))?(?: (?:\w+ly|also|however))?"
    r"(?: (?:is|are|was|were|seems?|do|does|did|can|could|would|has|have)(?: (?:be|\w+ly|also))?"
    r"(?:n't|'t| ?not| (?:no|never|incorrect|wrong|false|unlikely|less|too|(?:ruled )?out|eliminated|irrelevant))"
    r"| (?:fails?|lacks?|won't|will not|makes no)|(?::| -) (?:incorrect|wrong|no))\b"
)
# The words are one item among others, or part of a longer phrase: "marble, slate and gneiss", "3 seconds of noise".
_ITEM = r"(?!(?:\w+ly|not|however|which|as|so|i)\b)[\w-]+(?: [\w-]+)?"
_IN_PASSING = pattern(rf"'s| seconds? (?:of|long|and)\b|(?: \([^()]*\))?, {_ITEM}(?: \([^()]*\))?(?:,| and )")
# In this study the clip is beside the point, so what it holds is no choice.
_CLIP = r"(?:audio|clip|recording|background)"
_HEARD_BEFORE = pattern(
    rf"(?:\b(?:i|we) (?:\w+ ){{0,2}}heard?|^in the {_CLIP},|\b(?:talk|speak)\w* about"
    rf"|(?<!in the )(?<!in this )\b{_CLIP}\b(?!.*, ))(?!.*(?:\b(?:but|so|and the)\b|;|, (?:the|it)\b))"
)
_HEARD_AFTER = pattern(rf"(?: \w+){{0,4}} (?:heard|audible|(?:in|on) (?:the|this) {_CLIP})\b")
# There are too many ways to dismiss an option to list them, but most are brief.
_DESCRIBED_AFTER = pattern(r" (?:is|are|was|were|seems|\w+ be)(?! the | what )(?: \w+){1,3}(?:$| because| since)")
_MORE_LETTERS = pattern(r"(?:,| and) [b-hj]\b")
_CONCEDED = pattern(r"\b(?:while|whereas|although|though|despite|if)\b(?:(?! then )[^,])*$")
_CLAIMED_BEFORE = pattern(
    r"(?:\b(?:is|are|was|were|be|it's|(?:identified|described|classified|known) as|called|suggests?|indicates?"
    r"|points to|sounds like|choose|pick|select|say|go with|leaves|leaving)|:)"
    r"(?: (?:\w+ly|most|that of|indeed|therefore))* $"
)
_PRAISE = r"(?:correct|best|answer|closest|(?:most|more) (?:likely|plausible|appropriate|accurate|suitable))"
_APPROVED_AFTER = pattern(
    rf",?(?: (?:is|seems|appears|would|must|to|be|as|the|a|\w+ly))* (?:{_PRAISE}|right|matches|fits)\b"
)
_APPROVED_BEFORE = pattern(rf"\b{_PRAISE}\b")

_LITTLE_WORDS = pattern(
    r"^(?:(?:he|she|it|they) (?:(?:is|are|was|were) )?)?(?:(?:to|in|at|on|by|the|an?|his|her|their) )*"
)
_EVERYDAY_WORDS = frozenset(("no", "none", "one", "both", "all", "other", "yes", "true", "false"))
_SWAPPED = "\ue020"
_WHOLE_WORDS = pattern(rf"(?<![\w.,/^{_SWAPPED}-]){_SWAPPED}s?(?![\w/^{_SWAPPED}-]|[.,]\d)")
_ENDING_WORDS = pattern(rf"(?<![\w-]){_SWAPPED}(?=[,.;]|$)")


def backing(sentence: str, options: tuple[str, ...]) -> dict[str, Backing]:
    """By letter. The options are in `comparable` form."""
    if sentence.endswith("?"):
        return {}
    marked = _marked(sentence, options)
    if not marked or is_aside(sentence):
        return {}
    concluding = bool(CONCLUDING.match(sentence))
    backed: dict[str, Backing] = {}
    for listed in _LIST.finditer(marked):  # options in one list share their fate: "not granite or marble"
        by_letter = ord(listed[0][0]) < _BY_WORDS
        before, after = marked[: listed.start()][-100:], marked[listed.end() :]
        if (_MORE_LETTERS if by_letter else _IN_PASSING).match(after):
            continue
        strength = _strength(before, after, by_letter, concluding)
        for mark in _MARK.findall(listed[0]):
            letter = LETTERS[ord(mark) % 16]
            backed[letter] = max(strength, backed.get(letter, strength))
    return backed


def _strength(before: str, after: str, by_letter: bool, concluding: bool) -> Backing:
    claimed, denied = _CLAIMED_BEFORE.search(before), _DENIED_AFTER.match(after)
    if _DENIED_BEFORE.search(before) or _CONCEDED.search(before) or (denied and not (claimed and denied["aside"])):
        return Backing.RULED_OUT
    if _APPROVED_AFTER.match(after) or (claimed and (by_letter or _APPROVED_BEFORE.search(before))):
        return Backing.CHOSEN
    if not by_letter and (_HEARD_BEFORE.search(before) or _HEARD_AFTER.match(after)):
        return Backing.DESCRIBED
    if claimed:
        return Backing.CHOSEN if concluding else Backing.CLAIMED
    if by_letter or not after:
        return Backing.CHOSEN if concluding else Backing.SINGLED_OUT
    if _DESCRIBED_AFTER.match(after):
        return Backing.DESCRIBED
    return Backing.CLAIMED if concluding else Backing.NAMED


def _marked(sentence: str, options: tuple[str, ...]) -> str:
    """The sentence with a mark for each mention, or nothing if it has none."""

    def mark_letter(found: re.Match[str]) -> str:
        group = found.lastindex or 0
        onward = found.string[found.start(group) :].lower()
        if any(len(option) > 2 and onward.startswith(option) for option in options):  # "B vitamins"
            return found[0]
        lead = found.string[found.start() : found.start(group)]
        return lead + chr(_BY_LETTER + LETTERS.index(found[group].upper()))

    marked = _MARK.sub("", sentence)
    marked = comparable(_LETTER.sub(mark_letter, marked) if _LONE_LETTER.search(marked) else marked)
    for words, marks in _wordings(options):
        if words in marked:
            marked = _with_words_marked(marked, words, marks)
    if not _MARK.search(marked):
        return ""
    # Where a letter and an option's words stand together, the letter decides.
    return _LETTER_THEN_WORDS.sub(r"\1\2", _DRESSING.sub(r"\1", marked))


@functools.lru_cache(maxsize=1)  # a reply is read sentence by sentence
def _wordings(options: tuple[str, ...]) -> list[tuple[str, str]]:
    """The ways to write the options, with their marks. Longest first, so that "carbon dioxide" is not "carbon"."""
    marks: dict[str, list[str]] = {}
    for index, option in enumerate(options):
        for words in {option, _LITTLE_WORDS.sub("", option)}:  # "He is a doctor" is also "doctor"
            if len(words) > 1 or words.isdigit():
                marks.setdefault(words, []).append(chr(_BY_WORDS + index))
    return [(words, "/".join(marks[words])) for words in sorted(marks, key=len, reverse=True)]


def _with_words_marked(text: str, words: str, marks: str) -> str:
    """Compiling a pattern for each option would be slow, so the option is swapped for a fixed character first."""
    boundary = _ENDING_WORDS if words in _EVERYDAY_WORDS else _WHOLE_WORDS
    return boundary.sub(marks, text.replace(words, _SWAPPED)).replace(_SWAPPED, words)
