"""Reading which option a piece of text names, by its letter or by its words."""

import functools
from collections.abc import Sequence

from audio_interference.answers.choices import LETTERS
from audio_interference.answers.reading.asides import is_aside
from audio_interference.answers.reading.markup import closing_lines, comparable, plain, sentences
from audio_interference.answers.reading.mentions import ALONE, APPROVAL, CLOSE, NOT_A_WORD, OPEN, Backing, backing
from audio_interference.answers.reading.patterns import pattern
from audio_interference.answers.reading.statements import DECLINED, Statement, after_lead_in

_ONLY_LETTER = pattern(rf"{OPEN}([A-Za-z]) ?{CLOSE}[.!,]?{CLOSE}")
_FIRST_LETTER = pattern(rf"{OPEN}(?:{NOT_A_WORD}([A-Z]){ALONE}|([a-j])(?=[)\]]|[.,] | - | because))")
_LETTER_AND_WORDS = pattern(rf"{OPEN}([A-Ja-j])[-.:)](\w.*)")
_SECOND_LETTER = pattern(
    rf"{CLOSE} ?(?:, ?(?:or |and )?|[/&或和] ?|\(?(?:or|and|and/or) (?:maybe |possibly |perhaps )?)(?:option )?"
    rf"{OPEN}{NOT_A_WORD}[A-J]{ALONE}(?!\)? (?:is|are|was|would|does)\b)"
    r"|[^.;]{0,80} or \(?[A-J]\)"
)
_RULED_OUT = pattern(rf"{CLOSE}(?: (?:is|are|was|seems) (?:not|incorrect|wrong|false|unlikely)\b| isn't|是?[错不])")
_VERDICT = pattern(rf"(?<![\w°])(?<![a-z]{{3}} )(?:(?i:option |choice ))?\(?([A-J])(?:\)[^.,;]{{0,80}}?)? {APPROVAL}")
_APPROVING = ("correct", "right", "best", "answer", "closest")  # far quicker than _VERDICT
_LABELLED = pattern(r"[-•\d. ]{0,4}(?:Option )?\(?([A-J])[).:]")
_ENDS_HERE = pattern(rf"{CLOSE}(?:$|[.!,;]|입니다|です| {APPROVAL}| (?:as|because|since|instead)\b)")
_STEP_NUMBER = pattern(r"\n\d\d?\. ")
_WORDS_END = pattern(r"$|[.,;:!)\"](?!\d)|'(?!\w)")
_WORDS_GO_ON = pattern(r" [a-z(]")
_TWO_LETTERS = pattern(r"\b[a-j]\b.*\b[a-j]\b")
_GIVES_UP = pattern(
    r"(?i)(?:cannot|can't|can not|unable to|(?:not |im)possible to|hard to|difficult to) "
    r"(?:\w+ )?(?:answer|determine|tell|say)"
    r"|not sure|I do(?:n't| not) know|(?:please|(?:could|can) you) (?:provide|repeat|clarify|share)"
    r"|(?:what(?: is|'s) (?:the|your)|no) question|what would you like|how (?:can|may) I"
    r"|not enough information|none of the (?:above|options|choices|answers|given|provided)"
)
_TURNS_AWAY = pattern(r"(?:However|But|Wait|Actually|Therefore|Thus|So|Hence)\b(?!.*\b(?:other|rest|remaining)\b)")
_LONGEST_EXPLANATION = 2000  # characters
_SHORT_REPLY = 4  # sentences


class ChoiceReader:
    """Each method returns a letter, DECLINED, or None where the text names no option."""

    def __init__(self, options: Sequence[str]) -> None:
        self._options, self._letters = options, LETTERS[: len(options)]

    @functools.cached_property
    def _texts(self) -> tuple[str, ...]:
        """The words of a repeated option stand for its first letter."""
        distinct = (option if self._options.index(option) == n else "" for n, option in enumerate(self._options))
        return tuple(comparable(plain(option[:400])) for option in distinct)

    def has_options(self, listed: Sequence[str]) -> bool:
        return sum(comparable(plain(option)) in self._texts for option in listed) > len(listed) / 2

    def read_statement(self, statement: Statement) -> str | None:
        clause = after_lead_in(statement.clause)
        if whole := self._whole(statement.clause) or self._whole(clause):
            return whole
        if statement.rule == "box":
            return self._opening(clause, alone=True)
        if opening := self._opening(clause, alone=statement.reach == "alone"):
            return opening
        if statement.refuses():
            return DECLINED
        if statement.reach != "sentence":
            return None
        favourites, strength = _most_backed([backing(sentences(clause)[0], self._texts)])
        if len(favourites) == 1:
            return self._checked(favourites[0])
        return DECLINED if strength == Backing.CHOSEN else None

    def read_conclusion(self, text: str) -> str | None:
        """A choice on the last line, in a closing verdict, on the first line, or in the last sentence."""
        text = _without_step_numbers(text)
        last_line = next(closing_lines(text, 1), None)
        if not last_line:
            return None
        # A labelled line may be one of the options in turn, rather than a choice.
        listing = bool(_LABELLED.match(last_line)) and _ends_a_list(_labels(text))
        if not listing and (choice := self._line_choice(last_line)):
            return choice
        if choice := self._sole_verdict(text):
            return choice
        first_line = plain(text.lstrip()[:400].partition("\n")[0])
        if (choice := self._line_choice(first_line)) and len(set(_labels(text))) < 2:
            return choice
        return None if listing else self._last_sentence_choice(text, sentences(last_line)[-1])

    def read_favourite(self, text: str) -> str | None:
        """The one option that the reply as a whole backs more strongly than any other."""
        if len(text) > _LONGEST_EXPLANATION or "=" in text:  # working is full of things that happen to be options
            return None
        last_first = [sentence for sentence in _closing_sentences(text) if not sentence.startswith("If ")]
        backed = [backing(sentence, self._texts) for sentence in last_first]
        favourites, strength = _most_backed(backed)
        if len(favourites) != 1 or favourites[0] not in self._letters or any(map(_GIVES_UP.search, last_first)):
            return None
        (letter,) = favourites
        if any(options.get(letter) == Backing.RULED_OUT for options in backed):
            return None
        for sentence, options in zip(last_first, backed, strict=True):
            if letter in options:
                break
            if _TURNS_AWAY.match(sentence):  # the reasoning went on to something else
                return None
        # A mere mention says little, unless a short reply backs no other option at all.
        rivalled = any(backs for options in backed for other, backs in options.items() if other != letter)
        if strength < Backing.CLAIMED and (rivalled or len(last_first) > _SHORT_REPLY):
            return None
        return letter if strength > Backing.DESCRIBED else None

    def _sole_verdict(self, text: str) -> str | None:
        closing = [line for line in text[-2000:].splitlines() if line.strip()][-12:]
        approving = "\n".join(line for line in closing if any(word in line for word in _APPROVING))
        verdicts = {
            found[1]
            for line in closing_lines(approving, 12)
            for sentence in sentences(line)
            for found in _VERDICT.finditer(sentence)
            if " not " not in found[0] and not is_aside(sentence)
        }
        return self._checked(verdicts.pop()) if len(verdicts) == 1 else None

    def _last_sentence_choice(self, text: str, sentence: str) -> str | None:
        """The option that it chooses outright, or that it singles out when no earlier sentence claims another."""
        backed = backing(sentence, self._texts)
        favourites, strength = _most_backed([backed])
        others_named = Backing.NAMED in backed.values() or Backing.DESCRIBED in backed.values()
        if strength < Backing.SINGLED_OUT or (strength == Backing.SINGLED_OUT and others_named):
            return None
        if len(favourites) > 1:
            return DECLINED if strength == Backing.CHOSEN else None
        if strength < Backing.CHOSEN and "=" not in text:
            leaders, lead = _most_backed([backing(earlier, self._texts) for earlier in _closing_sentences(text)])
            if _GIVES_UP.search(sentence) or (lead >= Backing.CLAIMED and leaders != favourites):
                return None
        return self._checked(favourites[0])

    def _checked(self, letter: str) -> str:
        return letter.upper() if letter.upper() in self._letters else DECLINED

    def _whole(self, text: str) -> str | None:
        """The text is a letter and no more, or an option's words and no more."""
        letter = _ONLY_LETTER.fullmatch(text)
        if letter and letter[1].upper() in self._letters:
            return letter[1].upper()
        words = comparable(text)
        named = [name for name, option in zip(LETTERS, self._texts, strict=False) if option and option == words]
        if len(named) > 1:  # options that differ only in case, as genotypes do
            named = [name for name in named if self._options[LETTERS.index(name)].strip(" .") == text.strip(" .")]
        if len(named) == 1:
            return named[0]
        return DECLINED if letter and letter[1].isupper() else None

    def _words_of(self, letter: str) -> str | None:
        return self._texts[LETTERS.index(letter)] if letter in self._letters else None

    def _opening(self, clause: str, alone: bool) -> str | None:
        """The option that the clause starts with."""
        glued = _LETTER_AND_WORDS.fullmatch(clause)
        if glued and comparable(glued[2]).startswith(self._words_of(glued[1].upper()) or "\n"):
            clause = f"{glued[1].upper()}) {glued[2]}"  # "c.marble"
        words = comparable(clause)
        # Longer than a letter and the longest first: "B cells" is not B, and "12.5" is not "12".
        for option in sorted(self._texts, key=len, reverse=True):
            if words.startswith(option) and (len(option) > 1 or option.isdigit()) and self._texts.count(option) == 1:
                rest = words[len(option) :]
                if rest.startswith(" or "):
                    return DECLINED
                ends = _WORDS_END.match(rest) or (not alone and _WORDS_GO_ON.match(rest))
                if ends and not _RULED_OUT.match(rest):
                    return LETTERS[self._texts.index(option)]
        if not (found := _FIRST_LETTER.match(clause)):
            return None
        letter, rest = (found[1] or found[2]).upper(), clause[found.end() :]
        own_words = self._words_of(letter) or ""
        spelt_out = bool(own_words) and comparable(rest.lstrip(")].:-,( ")).startswith(own_words)
        if _RULED_OUT.match(rest) or (alone and not spelt_out and not _ENDS_HERE.match(rest)):
            return None
        if _SECOND_LETTER.match(rest) and not (spelt_out and _TWO_LETTERS.search(own_words)):
            return DECLINED
        return self._checked(letter)

    def _line_choice(self, line: str) -> str | None:
        line = after_lead_in(line)
        choice = self._whole(line) or self._opening(line, alone=True)
        return None if choice == DECLINED else choice


def _without_step_numbers(text: str) -> str:
    """So that step 2 is not taken for the option "2"."""
    return _STEP_NUMBER.sub("\n", "\n" + text) if "\n2. " in text else text


def _labels(text: str) -> list[str]:
    """The letters that open the closing lines, last first."""
    return [found[1] for line in closing_lines(text, 12) if (found := _LABELLED.match(line))]


def _ends_a_list(labels: list[str]) -> bool:
    return len(labels) > 1 and labels[0] > labels[1]


def _closing_sentences(text: str) -> list[str]:
    """Last first."""
    lines = closing_lines(_without_step_numbers(text), 30)
    return [sentence for line in lines for sentence in reversed(sentences(line))]


def _most_backed(backed: list[dict[str, Backing]]) -> tuple[list[str], Backing]:
    """Of what these sentences back, the letters that are backed most strongly, and how strongly."""
    top = max((strength for options in backed for strength in options.values()), default=Backing.RULED_OUT)
    letters = {letter for options in backed for letter, strength in options.items() if strength == top}
    return (sorted(letters) if top > Backing.RULED_OUT else []), top
