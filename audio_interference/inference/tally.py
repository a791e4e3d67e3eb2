"""What a command has answered so far, over one run or all of a model's, and the bar that shows it."""

from pathlib import Path
from typing import Any, Self

from audio_interference.inference.reusing import REUSED_FROM
from audio_interference.results.endings import reasons_of
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import shorten
from audio_interference.terminal.messages import progress, warn

_FAILURES_SHOWN = 3
_MOST_CUT = 0.05


class Tally:
    def __init__(self, label: str, questions: int, saved: int = 0) -> None:
        self._label, self._questions, self._saved = label, questions, saved
        self._bar: Any = None
        self._path = Path()
        self._endings: dict[Path, list[int]] = {}  # each run's responses, and those that reached the token limit
        self._lacks_probabilities = False
        self.failed = self.reused = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *stop: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def begin(self, path: Path) -> None:
        """Once the model has loaded, or the time left would be misjudged."""
        self._path = path
        self._endings[path] = [0, 0]
        if self._bar is None:
            self._bar = progress(self._label, self._questions, "questions", self._saved)

    def kept(self, row: Row) -> Row:
        endings = self._endings[self._path]
        for reason in reasons_of(row):
            endings[0] += 1
            endings[1] += reason == "length"
        self._lacks_probabilities |= row.get("option_probabilities", True) is None
        return row

    def add(self, row: Row) -> None:
        if row.get("error"):
            self.failed += 1
            if self.failed <= _FAILURES_SHOWN:
                warn(f"question {row['id']} failed: {shorten(row['error'], 400)}")
        else:
            self.kept(row)
        self.reused += REUSED_FROM in row
        if cut := self._endings[self._path][1]:
            self._bar.set_postfix_str(f"{cut:,} cut at the token limit in {self._path.name}", refresh=False)
        self._bar.update()

    def give_cautions(self) -> None:
        if self._lacks_probabilities:
            warn("the engine gave no option probabilities, so these answers show flips, and no probability shift")
        shares = {path: cut / all_ for path, (all_, cut) in self._endings.items() if cut > _MOST_CUT * all_}
        if not shares:
            return
        responses, cut = self._endings[worst := max(shares, key=shares.__getitem__)]
        others = f" Over {_MOST_CUT:.0%} were cut in {len(shares):,} runs." if len(shares) > 1 else ""
        warn(
            f"{cut:,} of {responses:,} responses ({shares[worst]:.1%}) in {worst} were cut at the token limit, and "
            f"most of those will score as no answer.{others} Repeat the command with a higher --max_tokens, and on "
            "vLLM a --max_model_len to match: only the cut answers are asked again"
        )
