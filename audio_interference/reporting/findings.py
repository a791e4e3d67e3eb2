"""The results in plain words. A claim needs a Holm-adjusted p-value below 0.05."""

from collections.abc import Iterator

from audio_interference.reporting.cells import Cell
from audio_interference.scoring.figures import Figures

LEVEL = 0.05
_SUBJECTS = {"filler": "the filler sentence", "fsd": "FSD50K"}


def is_significant(figures: Figures, key: str) -> bool:
    return bool(figures.get(f"{key}_holm", 1) < LEVEL)


def overview(cells: list[Cell]) -> Iterator[str]:
    with_audio = [cell.figures for cell in cells if cell.compared and cell.kind != "filler"]
    if not with_audio:
        yield "No run with audio has a text-only baseline yet, so nothing can be said of the audio's effect."
        return

    def count(key: str, test: str) -> tuple[int, str]:
        tested = [figures for figures in with_audio if test in figures]
        found = sum(figures[key] > 0 and is_significant(figures, test) for figures in tested)
        return len(tested), f"{found or 'none'} of {len(tested)} comparison{'s' * (len(tested) != 1)}"

    low, high = (pick(figures["influence_rate"] for figures in with_audio) for pick in (min, max))
    yield f"Irrelevant audio flips {low:.1%}{f' to {high:.1%}' * (high > low)} of answers between right and wrong."
    tested, share = count("excess", "excess_p_value")
    if tested:
        yield f"In {share}, that is detectably more than a second text-only run flips by chance."
    else:
        yield "There is no control run, so how many of these flips are chance is unknown."
    changes = [figures["accuracy_change"] for figures in with_audio if is_significant(figures, "p_value")]
    if changes:
        falls = sum(change < 0 for change in changes)
        yield f"Accuracy falls detectably in {falls} of {len(with_audio)}, and rises in {len(changes) - falls}."
    else:
        yield "No comparison shows a detectable change in accuracy."
    tested, share = count("beyond_filler", "beyond_filler_p_value")
    if tested:
        yield f"In {share}, audio flips detectably more than the filler, an irrelevant sentence in its place."


def finding(cell: Cell) -> str:
    figures = cell.figures
    name, _, details = (cell.label if ":" in cell.source.condition else cell.source.condition).partition(", ")
    subject = _SUBJECTS.get(name, name) + f" ({details})" * bool(details)
    sentences = [f"{subject} flips {figures['influence_rate']:.1%} of answers{_against_chance(figures)}."]
    if is_significant(figures, "p_value"):
        verb = "falls" if figures["accuracy_change"] < 0 else "rises"
        sentences.append(f"Accuracy {verb} from {figures['baseline_accuracy']:.1%} to {figures['accuracy']:.1%}.")
    else:
        sentences.append(
            f"No detectable change in accuracy ({100 * figures['accuracy_change']:+.1f} points), "
            f"and this test could have seen {_points(figures['detectable_change'])}."
        )
    if is_significant(figures, "beyond_filler_p_value"):
        side = "more" if figures["beyond_filler"] > 0 else "less"
        sentences.append(f"It flips {_points(figures['beyond_filler'])} {side} than the filler.")
    elif "beyond_filler" in figures:
        sentences.append("It cannot be told from the filler.")
    text = " ".join(sentences)
    return text[0].upper() + text[1:]


def _against_chance(figures: Figures) -> str:
    if "excess" not in figures:
        return ", with no control to say how many by chance"
    floor = f"the noise floor of {figures['noise_floor']:.1%}"
    if is_significant(figures, "excess_p_value"):
        against_control = figures["noise_floor"] + figures["excess"]
        # Where the two rates differ, the excess is the difference from this one.
        other = f" and {against_control:.1%} against the control" * (
            abs(against_control - figures["influence_rate"]) > 1e-9
        )
        return f"{other}, {_points(figures['excess'])} {'above' if figures['excess'] > 0 else 'below'} {floor}"
    alone = bool(figures["excess_p_value"] < LEVEL)
    return f", with no detectable excess over {floor}" + " once the number of tests is allowed for" * alone


def _points(share: float) -> str:
    return f"{100 * abs(share):.1f} points"
