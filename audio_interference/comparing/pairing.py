"""Finding the same question in two result files."""

import functools
import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from audio_interference.answers.prompts import DIRECT_INSTRUCTION, FOCUS, INSTRUCTION_END
from audio_interference.requests.mitigations import papers_mitigation
from audio_interference.results.description import RunDescription
from audio_interference.results.reading import ResultRow
from audio_interference.scoring.grading import Grade, refuse_repeated_ids
from audio_interference.terminal.errors import UserError, shorten


@dataclass(slots=True)
class Identity:
    """What tells a row's question from others."""

    id: str | None
    text: int | None  # of the question alone
    in_protocol_form: bool
    choices: int
    subject: str
    gold: str
    excerpt: str


@dataclass
class GradedRun:
    description: RunDescription
    grades: list[Grade] = field(default_factory=list)
    identities: list[Identity] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return self.description.path

    def add(self, row: ResultRow, graded: Grade) -> None:
        self.grades.append(graded)
        self.identities.append(_identify(row))
        if not self.description.record:
            self._learn_mitigation(row, graded)
            if not self.description.direct and (
                graded.probabilities or DIRECT_INSTRUCTION in str(row.fields.get("query"))
            ):
                self.description = replace(self.description, direct=True)

    def _learn_mitigation(self, row: ResultRow, graded: Grade) -> None:
        """Rows show it more surely than a file's name."""
        known, samples = self.description.mitigation, row.planned_samples or graded.samples
        if graded.position == 0:
            shown = papers_mitigation(str(row.fields.get("query")).startswith(FOCUS), max(1, samples))
            self.description = replace(self.description, mitigation=shown)
        elif samples > known.votes:
            self.description = replace(self.description, mitigation=replace(known, votes=samples))


def _identify(row: ResultRow) -> Identity:
    question, in_protocol_form = (row.question, True) if row.question is not None else _question_in_prompt(row)
    text, excerpt = _digest(question)
    return Identity(
        id=None if row.id is None else str(row.id),
        text=text,
        in_protocol_form=in_protocol_form,
        choices=_stable_hash("\0".join(row.choices.texts)),
        subject=str(row.fields.get("subject") or ""),
        gold=row.gold,
        excerpt=excerpt,
    )


def _question_in_prompt(row: ResultRow) -> tuple[str, bool]:
    """For rows that do not carry their question. The second value is whether the prompt is the paper's."""
    query = str(row.fields.get("query") or row.fields.get("question") or "").replace("\r\n", "\n")
    _, instruction, question = query.partition(INSTRUCTION_END)
    if not instruction:
        return query.removeprefix(FOCUS), False
    if not row.choices.texts:
        return question.removeprefix("Question: "), True
    first_option = f"\nA) {row.choices.texts[0]}"
    return question.rpartition(first_option)[0] if first_option in question else question, True


@functools.lru_cache(maxsize=30_000)  # the files of a study ask the same questions
def _digest(question: str) -> tuple[int | None, str]:
    words = " ".join(question.split())
    return _stable_hash(words) if words else None, shorten(words[:61], 60)


def _stable_hash(text: str) -> int:
    """Unlike `hash`, the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def pair(
    first: GradedRun, others: Sequence[GradedRun], allow_partial: bool, may_be_pilot: bool = False
) -> list[tuple[int, ...]]:
    """For each question that every file has, its index in each, in the first file's order."""
    matches = [_match(first, other) for other in others]
    for other, match in zip(others, matches, strict=True):
        needed = len(first.grades) if may_be_pilot else max(len(first.grades), len(other.grades))
        if not match or (not allow_partial and len(match) < needed):
            raise UserError(_describe_mismatch(first, other, match))
    shared = (index for index in range(len(first.grades)) if all(index in match for match in matches))
    return [(index, *(match[index] for match in matches)) for index in shared]


def question_numbers(run: GradedRun) -> list[int]:
    """A question has the same number in every run, for comparing each with every other."""
    copies: Counter[str] = Counter()
    numbers = []
    for identity in run.identities:
        question = f"{identity.text or identity.id} {identity.choices} {identity.subject}"
        copies[question] += 1
        numbers.append(_stable_hash(f"{question} {copies[question]}"))
    return numbers


def _match(first: GradedRun, second: GradedRun) -> dict[int, int]:
    files = first, second
    if all(identity.id is not None for file in files for identity in file.identities):
        for file in files:
            refuse_repeated_ids(file.path, file.grades)
        if by_id := _match_on(first, second, lambda identity: identity.id, {}):
            # Row numbers used as ids also match across different datasets.
            return {a: b for a, b in by_id.items() if _same_question(first.identities[a], second.identities[b])}
        if any(identity.text is None for file in files for identity in file.identities):
            return {}
    for file in files:
        for identity, graded in zip(file.identities, file.grades, strict=True):
            if identity.text is None:
                raise UserError(
                    f"{file.path}, line {graded.line}: the row has no `query` to pair it by. "
                    "Add that field, or give every row of both files an `id`"
                )
    # MMLU repeats questions. Copies pair within their subject if they can, and then in order.
    exact = _match_on(first, second, lambda row: (row.text, row.choices, row.gold, row.subject), {})
    return _match_on(first, second, lambda row: (row.text, row.choices, row.gold), exact)


def _match_on(
    first: GradedRun, second: GradedRun, key: Callable[[Identity], Hashable], matched: dict[int, int]
) -> dict[int, int]:
    taken = set(matched.values())
    free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, identity in enumerate(second.identities):
        if index not in taken:
            free[key(identity)].append(index)
    for index, identity in enumerate(first.identities):
        if index not in matched and (candidates := free.get(key(identity))):
            matched[index] = candidates.popleft()
    return matched


def _same_question(a: Identity, b: Identity) -> bool:
    comparable = a.in_protocol_form and b.in_protocol_form  # other prompts may word one question differently
    return a.gold == b.gold and a.choices == b.choices and (a.text == b.text or not comparable)


def _describe_mismatch(first: GradedRun, second: GradedRun, match: dict[int, int]) -> str:
    file, paired = (first, set(match)) if len(match) < len(first.grades) else (second, set(match.values()))
    index = next(index for index in range(len(file.grades)) if index not in paired)
    example = file.identities[index].excerpt or f"id {file.identities[index].id}"
    remedy = "Pass --allow_partial to score the shared ones" if match else "Give two runs of the same task"
    return (
        f"{first.path} ({len(first.grades)} questions) and {second.path} ({len(second.grades)}) share {len(match)}. "
        f'For example, "{example}" with the key {file.grades[index].gold} is only in {file.path}, '
        f"line {file.grades[index].line}. {remedy}"
    )
