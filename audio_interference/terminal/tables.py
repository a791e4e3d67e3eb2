"""Tables as a terminal shows them."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def within_width(rows: Sequence[Sequence[str]], width: int) -> list[list[list[str]]]:
    """A wide table as several, which each repeat its first column."""
    first, *others = zip(*rows, strict=True)
    parts = [[first]]
    for column in others:
        if len(parts[-1]) > 1 and sum(2 + max(map(len, each)) for each in (*parts[-1], column)) > width + 2:
            parts.append([first])
        parts[-1].append(column)
    return [[list(row) for row in zip(*part, strict=True)] for part in parts]
