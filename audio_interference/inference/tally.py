"""What a command has answered so far, over one run or all of a model's, and the bar that shows it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from audio_interference.inference.reusing import REUSED_FROM
from audio_interference.results.endings import reasons_of
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import shorten
from audio_interference.terminal.messages import progress, warn

_FAILURES_SHOWN = 3
_MOST_CUT = 0.05


@dataclass
class _Endings:
    responses: int = 0
    cut: int = 0  # at our token limit
    cut_by_server: int = 0  # below it


class Tally:
    def __init__(self, label: str, questions: int, saved: int = 0) -> None:
        self._label, self._questions, self._saved = label, questions, saved
        self._bar: Any = None
        self._path = Path()
        self._endings: dict[Path, _Endings] = {}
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
        self._endings[path] = _Endings()
        if self._bar is None:
            self._bar = progress(self._label, self._questions, "questions", self._saved)

    def kept(self, row: Row) -> Row:
        endings = self._endings[self._path]
        reasons, by_server = list(reasons_of(row)), row.get("cut_by_server", 0)
        endings.responses += len(reasons)
        endings.cut += reasons.count("length") - by_server
        endings.cut_by_server += by_server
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
        if cut := self._endings[self._path].cut:
            self._bar.set_postfix_str(f"{cut:,} cut at the token limit in {self._path.name}", refresh=False)
        self._bar.update()

    def give_cautions(self) -> None:
        if self._lacks_probabilities:
            warn("the engine gave no option probabilities, so these answers show flips, and no probability shift")
        if by_server := sum(each.cut_by_server for each in self._endings.values()):
            responses = sum(each.responses for each in self._endings.values())
            warn(
                f"{by_server:,} of {responses:,} responses ({by_server / responses:.1%}) were cut at the server's own "
                "limit, and most of those will score as no answer. Give the server a larger context or output limit "
                "(on llama.cpp, --ctx-size), and run again with a new place for the output"
            )
        shares = {path: each.cut / each.responses for path, each in self._endings.items() if each.cut}
        if not (too_many := [path for path, share in shares.items() if share > _MOST_CUT]):
            return
        endings = self._endings[worst := max(too_many, key=shares.__getitem__)]
        others = f" Over {_MOST_CUT:.0%} were cut in {len(too_many):,} runs." if len(too_many) > 1 else ""
        warn(
            f"{endings.cut:,} of {endings.responses:,} responses ({shares[worst]:.1%}) in {worst} were cut at the "
            f"token limit, and most of those will score as no answer.{others} Repeat the command with a higher "
            "--max_tokens, and on vLLM a --max_model_len to match: only the cut answers are asked again"
        )
