"""A result file, as it is known before its rows are read."""

from dataclasses import dataclass

from audio_interference.conditions.condition import CONTROL
from audio_interference.results.description import RunDescription


@dataclass(frozen=True, eq=False)
class ListedRun:
    description: RunDescription
    file: str  # within the folder
    size: int
    model: str  # this and the next two are names, as the tables give them
    task: str
    condition: str
    baseline: "ListedRun | None" = None
    control: "ListedRun | None" = None
    has_namesake: bool = False  # another condition reads the same in words, as two folders of one name do
    may_be_deaf: bool = False  # its model failed a listening check
    is_beside_failure: bool = False  # another run of its model and decoding was begun, and gave nothing to score

    @property
    def shown_model(self) -> str:
        return f"{self.model} (not shown to listen)" if self.may_be_deaf else self.model

    @property
    def is_control(self) -> bool:
        return self.description.text_only and CONTROL in self.condition.split("_")

    @property
    def label(self) -> str:
        """The condition in words, unless its name says what the condition itself does not."""
        condition = self.description.condition
        if self.description.text_only and self.description.listening:
            return "without its clips"
        if self.description.text_only:
            return CONTROL if self.is_control else condition.label
        is_its_own = self.condition == condition.brief or self.condition.partition(":")[0] == condition.family
        renamed = not is_its_own or self.condition.endswith(")")
        return self.condition if renamed or self.has_namesake else condition.label
