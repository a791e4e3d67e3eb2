"""Cells against each other: flips between conditions, audio against the filler, and what mitigations gain."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

from audio_interference.reporting.cells import Cell
from audio_interference.scoring.figures import Figures, difference_figures, rate_figures
from audio_interference.scoring.statistics import detectable_difference, holm_adjusted


@dataclass(frozen=True)
class Marks:
    """Sets of questions as the bits of an integer, so that whole cells compare in one step."""

    scored: int
    correct: int
    flipped: int = 0  # against the baseline
    unlike_control: int = 0


def as_bits(positions: Iterable[int]) -> int:
    positions = list(positions)
    digits = bytearray(b"0") * (max(positions, default=0) + 1)
    for position in positions:
        digits[position] = ord("1")
    return int(digits[::-1], 2)


def add_contrasts(marks: dict[Cell, Marks]) -> None:
    """For the cells of one model and task."""
    unmitigated = {cell: _unmitigated(cell, marks) for cell in marks}
    for (cell, mine), (other, theirs) in permutations(marks.items(), 2):
        if not (shared := mine.scored & theirs.scored):
            continue
        if cell.decoding == other.decoding:
            flips = ((mine.correct ^ theirs.correct) & shared).bit_count()
            cell.flips_against[other.source.file] = rate_figures("flips", flips, shared.bit_count())
        if not (cell.compared and other.compared):
            continue
        if other.kind == "filler" != cell.kind and other.source.baseline is cell.source.baseline:
            cell.figures |= _difference("beyond_filler", mine.unlike_control, theirs.unlike_control, shared)
        if other is unmitigated[cell]:
            spent, usual = cell.figures["tokens"], other.figures["tokens"]
            cell.figures |= {
                **_difference("mitigation_accuracy_gain", mine.correct, theirs.correct, shared),
                **_difference("mitigation_flips_avoided", theirs.flipped, mine.flipped, shared),
                "mitigation_cost": spent / usual if spent and usual else None,
                "mitigation_against": other.source.file,
            }


def _difference(key: str, first: int, second: int, shared: int) -> Figures:
    gains, losses = (first & ~second & shared).bit_count(), (second & ~first & shared).bit_count()
    return difference_figures(key, gains, losses, shared.bit_count())


def _unmitigated(cell: Cell, cells: Iterable[Cell]) -> Cell | None:
    """What a mitigation is held against: the same temperature, or for a vote the lowest that was run."""
    if cell.decoding.mitigation == "none":
        return None
    plain = [
        other
        for other in cells
        if other.compared and other.decoding.mitigation == "none" and other.source.audio == cell.source.audio
        if cell.decoding.samples > 1 or other.decoding.temperature == cell.decoding.temperature
    ]
    return min(plain, key=lambda other: other.decoding.temperature or 0, default=None)


def correct_for_multiple_tests(cells: list[Cell]) -> None:
    """Each kind of test, over the whole report, is one family."""
    for key in ("p_value", "excess_p_value", "beyond_filler_p_value"):
        family = [cell.figures for cell in cells if key in cell.figures]
        for figures, adjusted in zip(family, holm_adjusted([figures[key] for figures in family]), strict=True):
            figures[f"{key}_holm"] = adjusted
    compared = [cell.figures for cell in cells if cell.compared]
    for figures in compared:
        figures["detectable_change"] = detectable_difference(figures["influence_rate"], figures["total"], len(compared))
