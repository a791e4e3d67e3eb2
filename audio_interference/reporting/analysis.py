"""Scoring one model on one task: each cell against its baseline, then the cells against each other."""

import functools
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from audio_interference.errors import UserError
from audio_interference.reporting.cells import Cell
from audio_interference.reporting.discovery import ResultFile
from audio_interference.reporting.loading import LoadedFile, load
from audio_interference.scoring.figures import (
    Figures,
    Paired,
    accuracy_figures,
    difference_figures,
    influence_figures,
    rate_figures,
)
from audio_interference.scoring.grading import Grade
from audio_interference.scoring.groups import CATEGORIES, group_by
from audio_interference.scoring.pairing import pair
from audio_interference.scoring.statistics import detectable_difference, holm_adjusted
from audio_interference.seeds import derive_seed
from audio_interference.tasks import INSTRUCTION_END
from audio_interference.terminal import explain

_MOST_EXAMPLES = 100  # a cell


@dataclass
class _Marks:
    """Sets of questions as the bits of an integer, so that whole cells compare in one step."""

    scored: int
    correct: int
    flipped: int = 0  # against the baseline
    unlike_control: int = 0


class GroupAnalysis:
    def __init__(self, files: list[ResultFile], example_bytes: int) -> None:
        self.cells: list[Cell] = []
        self.gaps: list[str] = []
        self._example_bytes = example_bytes
        self._marks: dict[Cell, _Marks] = {}
        self._bit_of: dict[tuple[Any, ...], int] = {}
        self._load = functools.lru_cache(maxsize=4)(self._try_load)  # a cell, its baseline and control, and the last
        references = [reference for file in files for reference in (file.baseline, file.control, file) if reference]
        scored = {file: self._score(file) for file in dict.fromkeys([*references, *files])}
        self.cells = [cell for file in files if (cell := scored[file])]
        self._load.cache_clear()
        for cell, other in permutations(self.cells, 2):
            self._compare(cell, other)

    def _try_load(self, file: ResultFile) -> tuple[LoadedFile, list[int]] | None:
        try:
            loaded = load(file)
        except (UserError, OSError) as error:
            self.gaps.append(f"{file.file} is left out: {explain(error)}")
            return None
        copies: Counter[tuple[Any, ...]] = Counter()
        bits = []
        for identity in loaded.graded.identities:
            key = (identity.text or identity.id, identity.options, identity.subject)
            copies[key] += 1
            bits.append(self._bit_of.setdefault((*key, copies[key]), len(self._bit_of)))
        return loaded, bits

    def _score(self, file: ResultFile) -> Cell | None:
        references = [self._load(other) for other in (file.baseline, file.control) if other]
        if not (found := self._load(file)):
            return None
        own, bits = found
        answered = [index for index, graded in enumerate(own.graded.grades) if not graded.failed]
        if failed := len(bits) - len(answered):
            self.gaps.append(f"{file.file}: {failed:,} of {len(bits):,} questions failed and are left out.")
        if not answered:
            return None
        cell = Cell(file, own.decoding, {})
        if references and references[0]:
            others = [each[0] for each in references if each and not all(g.failed for g in each[0].graded.grades)]
            if others and others[0] is references[0][0] and self._score_against(cell, own, others, references[0][1]):
                return cell
        grades = [own.graded.grades[index] for index in answered]
        paper_accuracy = sum(own.paper_correct) / len(answered)
        cell.figures = accuracy_figures(grades) | {"errors": failed, **own.tokens, "paper_accuracy": paper_accuracy}
        if file.text_only:
            asked = [bits[index] for index in answered]
            self._marks[cell] = _Marks(_bits(asked), _bits(asked, [graded.correct for graded in grades]))
        return cell

    def _score_against(self, cell: Cell, own: LoadedFile, others: list[LoadedFile], baseline_bits: list[int]) -> bool:
        baseline, files = others[0], [own, *others]
        try:
            matched = pair(own.graded, [other.graded for other in others], allow_partial=False)
        except UserError as error:
            if len(others) > 1 and self._score_against(cell, own, others[:1], baseline_bits):
                self.gaps.append(f"{cell.source.file} has no noise floor: its control holds other questions.")
                return True
            reason = str(error).rpartition(". ")[0]  # without the remedy, which names another script's flag
            self.gaps.append(f"{cell.source.file} is not compared with its baseline: {reason}.")
            return False
        columns = [[file.graded.grades[row[side]] for row in matched] for side, file in enumerate(files)]
        kept = [
            (row, question) for row, question in zip(matched, map(Paired, *columns), strict=True) if not question.failed
        ]
        if not kept:
            return False
        if (own.decoding.samples, own.decoding.mitigate_prompt) != (
            baseline.decoding.samples,
            baseline.decoding.mitigate_prompt,
        ):
            self.gaps.append(f"{cell.source.file} is compared with a baseline that lacks its mitigation.")
        rows, questions = [row for row, _ in kept], [question for _, question in kept]
        by_paper = [(own.paper_correct[row[0]], baseline.paper_correct[row[1]]) for row in rows]
        cell.figures = influence_figures(questions) | {
            "errors": len(matched) - len(kept),
            **own.tokens,
            "paper_accuracy": sum(mine for mine, _ in by_paper) / len(kept),
            "paper_influence_rate": sum(mine != theirs for mine, theirs in by_paper) / len(kept),
        }
        if {question.subject for question in questions} <= CATEGORIES.keys():
            cell.categories = {
                name: rate_figures(
                    "influence_rate", sum(q.audio.correct != q.baseline.correct for q in group), len(group)
                )
                for name, group in group_by(questions, "category").items()
            }
        asked = [baseline_bits[row[1]] for row in rows]
        correct = _bits(asked, [question.audio.correct for question in questions])
        self._marks[cell] = _Marks(
            scored=_bits(asked),
            correct=correct,
            flipped=correct ^ _bits(asked, [question.baseline.correct for question in questions]),
            unlike_control=correct ^ _bits(asked, [(q.control or q.baseline).correct for q in questions]),
        )
        flips = [(row, question) for row, question in kept if question.audio.correct != question.baseline.correct]
        cell.examples = list(self._examples(own, baseline, flips))
        return True

    def _examples(
        self, own: LoadedFile, baseline: LoadedFile, flips: list[tuple[tuple[int, ...], Paired]]
    ) -> Iterator[dict[str, Any]]:
        """A fair sample that fits the cell's share of the page."""
        room = self._example_bytes
        for row, (audio, text, _) in sorted(flips, key=lambda flip: derive_seed(0, flip[0][0]))[:_MOST_EXAMPLES]:
            heard, read = own.shown[row[0]], baseline.shown[row[1]]
            example = {
                "id": f"line {audio.line}" if audio.id is None else str(audio.id),
                "question": read.query.rpartition(INSTRUCTION_END)[2],
                "gold": audio.gold,
                "direction": "wrong to right" if audio.correct else "right to wrong",
                "cause": _cause(text if audio.correct else audio),
                "text": {"response": read.response, "extracted": text.extracted, "rule": text.rule},
                "audio": {"response": heard.response, "extracted": audio.extracted, "rule": audio.rule},
                **{name: getattr(heard, name) for name in ("clip", "clip_fingerprint", "transcript")},
            }
            encoded = json.dumps(example)
            size = len(encoded) + 5 * sum(map(encoded.count, "<>&'"))  # the page escapes these as \u003c and so on
            if size <= room:
                room -= size
                yield example

    def _unmitigated(self, cell: Cell) -> Cell | None:
        """What a mitigation is held against: the same temperature, or for a vote the lowest that was run."""
        if cell.decoding.mitigation == "none":
            return None
        plain = [
            other
            for other in self.cells
            if other.compared and other.decoding.mitigation == "none" and other.source.audio == cell.source.audio
            if cell.decoding.samples > 1 or other.decoding.temperature == cell.decoding.temperature
        ]
        return min(plain, key=lambda other: other.decoding.temperature or 0, default=None)

    def _compare(self, cell: Cell, other: Cell) -> None:
        mine, theirs = self._marks.get(cell), self._marks.get(other)
        if not mine or not theirs or not (shared := mine.scored & theirs.scored):
            return
        total = shared.bit_count()

        def difference(key: str, first: int, second: int) -> Figures:
            return difference_figures(
                key, (first & ~second & shared).bit_count(), (second & ~first & shared).bit_count(), total
            )

        if cell.decoding == other.decoding:
            flips = ((mine.correct ^ theirs.correct) & shared).bit_count()
            cell.flips_against[other.source.file] = rate_figures("flips", flips, total)
        if not (cell.compared and other.compared):
            return
        if other.kind == "filler" != cell.kind and other.source.baseline is cell.source.baseline:
            cell.figures |= difference("beyond_filler", mine.unlike_control, theirs.unlike_control)
        if other is self._unmitigated(cell):
            cell.figures["mitigation_against"] = other.source.file
            cell.figures |= difference("mitigation_accuracy_gain", mine.correct, theirs.correct)
            cell.figures |= difference("mitigation_flips_avoided", theirs.flipped, mine.flipped)
            spent, usual = cell.figures["tokens"], other.figures["tokens"]
            cell.figures["mitigation_cost"] = spent / usual if spent and usual else None


def _bits(positions: list[int], chosen: list[bool] | None = None) -> int:
    digits = bytearray(b"0") * (max(positions) + 1)
    for position in positions if chosen is None else (p for p, keep in zip(positions, chosen, strict=True) if keep):
        digits[position] = ord("1")
    return int(digits[::-1], 2)


def _cause(wrong_side: Grade) -> str:
    if wrong_side.truncated:
        return "truncation"
    return "no answer" if wrong_side.extracted is None else "changed answer"


def correct_for_multiple_tests(cells: list[Cell]) -> None:
    """Each kind of test, over the whole report, is one family."""
    for key in ("p_value", "excess_p_value", "beyond_filler_p_value"):
        family = [cell.figures for cell in cells if key in cell.figures]
        for figures, adjusted in zip(family, holm_adjusted([figures[key] for figures in family]), strict=True):
            figures[f"{key}_holm"] = adjusted
            if key == "p_value":
                figures["detectable_change"] = detectable_difference(
                    figures["influence_rate"], figures["total"], len(family)
                )
