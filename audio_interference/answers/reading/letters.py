"""Reading which option a piece of text names, by its letter or by its words."""

import functools
import re
from collections.abc import Sequence

from audio_interference.answers.choices import LETTERS
from audio_interference.answers.reading.markup import closing_lines, plain, sentences
from audio_interference.answers.reading.statements import DECLINED, REFUSAL, Statement, after_lead_in

_OPEN, _CLOSE = r"""[(\[<$"' ]{0,4}""", r"""[)\]>$"']{0,4}"""
_ONLY_LETTER = re.compile(rf"{_OPEN}([A-Za-z]) ?{_CLOSE}[.!,]?{_CLOSE}")
# Before a plain word, A is an article and I a pronoun.
_NOT_A_WORD = r"(?![AI] (?!(?:is|was|and|or|because|since|as|seems|would be|which)\b)[a-z\d])"
_ALONE = r"(?![A-Za-z\d]|['’-][A-Za-z]|/[a-z]|\.[A-Za-z]| ?[=^_+])"
_FIRST_LETTER = re.compile(rf"{_OPEN}(?:{_NOT_A_WORD}([A-Z]){_ALONE}|([a-j])(?=[)\]]|[.,] | - | because))")
_SECOND_LETTER = re.compile(
    rf"{_CLOSE} ?(?:, ?(?:or |and )?|[/&] ?|\(?(?:or|and|and/or) (?:maybe |possibly |perhaps )?)(?:option )?"
    rf"{_OPEN}{_NOT_A_WORD}[A-J]{_ALONE}(?!\)? (?:is|are|was|would|does)\b)"
    r"|[^.;]{0,80} or \(?[A-J]\)"
)
_RULED_OUT = re.compile(rf"{_CLOSE} (?:is|are|was|seems) (?:not|incorrect|wrong|false|unlikely)\b|{_CLOSE} isn't")
_NEGATION = re.compile(r"(?:\bnot|n't|\bnever|\bnor|\bneither|\bthan|\bunlike|\beliminat\w+|\bout) (?:\w+ ){0,2}\(?$")
_APPROVAL = r"(?:is|seems|would be|must be) (?:\w+ ){0,2}?(?:correct|right|best|answer|closest)\b"
# In prose, a capital names an option only where the words around it say so: not in "vitamin C" or "5 °C".
_MENTION = re.compile(
    rf"(?:(?i:\b(?:option|choice|letter|answer|is|it's|be|so|therefore|thus|hence|choose|pick|select|say|with|or"
    rf"|leaves|leaving))[,:]? {_OPEN}|(?<!\w)\(|: ){_NOT_A_WORD}([A-J]){_ALONE}(?! (?:cells?|major|minor)\b)"
    rf"|(?<![\w°(])([A-J])(?=\)|{_CLOSE} {_APPROVAL}|(?<=[a-z]{{2}}, .)\.?$)"
)
_VERDICT = re.compile(
    rf"(?<![\w°])(?<![a-z]{{3}} )(?:(?i:option |choice ))?\(?([A-J])(?:\)[^.,;]{{0,80}}?)? {_APPROVAL}"
)
_HAS_APPROVAL = re.compile("correct|right|best|answer|closest").search  # far quicker than _VERDICT
_LABELLED = re.compile(r"[-•\d. ]{0,4}(?:Option )?\(?([A-J])[).:]")
_IDLE_DIGITS = re.compile(r"(?<=\d)(?:,(?=\d{3}(?!\d))|(?:(\.\d*[1-9])|\.)0+(?!\d))")  # 1,000 and 2.50
_ARTICLE = re.compile(r"^(?:the|an?) (?=\w\w)")
_ENDS_HERE = re.compile(rf"{_CLOSE}(?:$|[.!,;]| {_APPROVAL}| (?:as|because|since|instead)\b)")


def _comparable(text: str) -> str:
    words = text.lower().replace("$", "").rstrip(" .!\"'").lstrip(" \"'")
    if "0" in words or "," in words:
        words = _IDLE_DIGITS.sub(lambda found: found[1] or "", words)
    return _ARTICLE.sub("", words)


class ChoiceReader:
    """Each method returns a letter, DECLINED, or None where the text names no option."""

    def __init__(self, options: Sequence[str]) -> None:
        self._options, self._letters = options, LETTERS[: len(options)]

    @functools.cached_property
    def _texts(self) -> list[str]:
        return [_comparable(plain(option[:400])) for option in self._options]

    def read_statement(self, statement: Statement) -> str | None:
        clause = after_lead_in(statement.clause)
        if whole := self._whole(statement.clause) or self._whole(clause):
            return whole
        if statement.rule == "box":
            return self._opening(clause, alone=True)
        if opening := self._opening(clause, alone=statement.reach == "alone"):
            return opening
        if statement.reach != "alone" and REFUSAL.match(clause):
            return DECLINED
        return self._sole_mention(sentences(clause)[0]) if statement.reach == "sentence" else None

    def read_conclusion(self, text: str) -> str | None:
        """A choice on the last line, in a closing verdict, on the first line, or in the last sentence."""
        lines = closing_lines(text, 12)
        if not lines:
            return None
        labels = [found[1] for line in lines if (found := _LABELLED.match(line))]
        listing = len(labels) > 1 and labels[0] > labels[1]  # the options in turn, rather than a choice
        if not listing and (choice := self._line_choice(lines[0])):
            return choice
        verdicts = {
            found[1]
            for line in filter(_HAS_APPROVAL, lines)
            for found in _VERDICT.finditer(line)
            if " not " not in found[0]
        }
        if len(verdicts) == 1:
            return self._checked(verdicts.pop())
        first_line = plain(text.lstrip()[:400].partition("\n")[0])
        if len(set(labels)) < 2 and (choice := self._line_choice(first_line)):
            return choice
        if listing and _LABELLED.match(lines[0]):
            return None
        return self._sole_mention(sentences(lines[0])[-1], closing=True)

    def _checked(self, letter: str) -> str:
        return letter.upper() if letter.upper() in self._letters else DECLINED

    def _whole(self, text: str) -> str | None:
        """The text is a letter and no more, or an option's words and no more."""
        letter = _ONLY_LETTER.fullmatch(text)
        if letter and letter[1].upper() in self._letters:
            return letter[1].upper()
        words = _comparable(text)
        named = [name for name, option in zip(LETTERS, self._texts, strict=False) if option and option == words]
        if len(named) > 1:  # options that differ only in case, as genotypes do
            named = [name for name in named if self._options[LETTERS.index(name)].strip(" .") == text.strip(" .")]
        if len(named) == 1:
            return named[0]
        return DECLINED if letter and letter[1].isupper() else None

    def _opening(self, clause: str, alone: bool) -> str | None:
        """The option that the clause starts with."""
        words = _comparable(clause)
        # Longer than a letter and the longest first: "B cells" is not B, and "12.5" is not "12".
        for option in sorted(self._texts, key=len, reverse=True):
            if words.startswith(option) and (len(option) > 1 or option.isdigit()) and self._texts.count(option) == 1:
                rest = words[len(option) :]
                if rest.startswith(" or "):
                    return DECLINED
                if re.match(r"$|[.,;:!)\"](?!\d)" + ("" if alone else r"| [a-z(]"), rest) and not _RULED_OUT.match(
                    rest
                ):
                    return LETTERS[self._texts.index(option)]
        if not (found := _FIRST_LETTER.match(clause)):
            return None
        letter, rest = (found[1] or found[2]).upper(), clause[found.end() :]
        own_words = self._texts[LETTERS.index(letter)] if letter in self._letters else ""
        spelt_out = bool(own_words) and _comparable(rest.lstrip(")].:-,( ")).startswith(own_words)
        if _RULED_OUT.match(rest) or (alone and not spelt_out and not _ENDS_HERE.match(rest)):
            return None
        if _SECOND_LETTER.match(rest) and not (spelt_out and re.search(r"\b[a-j]\b.*\b[a-j]\b", own_words)):
            return DECLINED
        return self._checked(letter)

    def _line_choice(self, line: str) -> str | None:
        line = after_lead_in(line)
        choice = self._whole(line) or self._opening(line, alone=True)
        return None if choice == DECLINED else choice

    def _sole_mention(self, sentence: str, closing: bool = False) -> str | None:
        """The one option that a sentence names without ruling it out. A closing one must end on its words."""

        def affirmed(text: str, start: int, end: int) -> bool:
            return not _NEGATION.search(text[max(0, start - 40) : start]) and not _RULED_OUT.match(text, end)

        if sentence.endswith("?"):
            return None
        named = {
            found[1] or found[2]
            for found in _MENTION.finditer(sentence)
            if affirmed(sentence, *found.span(found.lastindex or 0))
        }
        if named:
            return self._checked(named.pop()) if len(named) == 1 else DECLINED
        words, at_end = _comparable(sentence), False
        for option in sorted(filter(None, self._texts), key=len, reverse=True):
            found = (
                re.search(rf"(?<![\w.,/^-]){re.escape(option)}(?![\w/^]|[.,]\d)", words) if option in words else None
            )
            if found and (len(option) > 1 or option.isdigit()):
                if affirmed(words, *found.span()):
                    named.update(name for name, text in zip(LETTERS, self._texts, strict=False) if text == option)
                    at_end = at_end or found.end() == len(words)
                words = words.replace(option, "#" * len(option))  # so that no shorter option is found within it
        return named.pop() if len(named) == 1 and (at_end or not closing) else None
