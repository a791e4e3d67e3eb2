"""Conditions that `--task_split` spells out as KIND:NAME=NUMBER,..., such as `noise:duration=10,dbfs=-20`."""

import math
from collections.abc import Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self

from audio_interference.conditions.condition import Condition
from audio_interference.terminal.errors import UserError, suggest


def amount(default: float | None, low: float, high: float, unit: str) -> Any:
    """A field that users may set."""
    return field(default=None if default is None else float(default), metadata={"low": low, "high": high, "unit": unit})


@dataclass(frozen=True)
class Spelt(Condition):
    """A subclass that names its `kind` can be asked for by that name."""

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Spelt"]]] = {}

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Spelt.kinds[cls.kind] = cls

    @classmethod
    def parse(cls, arguments: str, text: str) -> Self:
        """`arguments` is what follows the colon in `text`."""
        return cls(**cls._parse_amounts(arguments, text))

    @classmethod
    def _parse_amounts(cls, arguments: str, text: str) -> dict[str, float]:
        known, given = cls._amount_fields(), dict[str, float]()
        for argument in filter(None, arguments.split(",")):
            name, _, value = (part.strip() for part in argument.partition("="))
            if name not in known:
                hint = suggest(name, known) if known else "It takes none."
                raise UserError(f"{text!r}: {cls.kind} has no setting {name!r}. {hint}")
            low, high = known[name].metadata["low"], known[name].metadata["high"]
            try:
                number = float(value)
            except ValueError:
                number = math.nan
            if name in given or not low <= number <= high:
                raise UserError(f"{text!r}: give {name} once, as a number from {low} to {high}")
            given[name] = number
        return given

    @classmethod
    def _amount_fields(cls) -> dict[str, Field[Any]]:
        return {each.name: each for each in fields(cls) if "unit" in each.metadata}

    def __str__(self) -> str:
        return self._spell(self.amounts)

    @property
    def brief(self) -> str:
        """The spelling without the amounts that are its defaults."""
        usual = self._amount_fields()
        return self._spell({name: value for name, value in self.amounts.items() if value != usual[name].default})

    def _spell(self, amounts: dict[str, float]) -> str:
        listed = ",".join(f"{name}={value:.10g}" for name, value in amounts.items())
        return f"{self.kind}:{listed}" if listed else self.kind

    def short_name(self, taken: Sequence[str] = ()) -> str:
        return (str(self) if self.kind in taken else self.brief).replace("=", "")

    @property
    def family(self) -> str:
        return self.kind

    @property
    def amounts(self) -> dict[str, float]:
        return {name: value for name in self._amount_fields() if (value := getattr(self, name)) is not None}

    @property
    def label(self) -> str:
        return self.label_without("")

    @property
    def noun(self) -> str:
        """How its label starts."""
        return self.kind

    def label_without(self, amount: str) -> str:
        units = {name: each.metadata["unit"] for name, each in self._amount_fields().items()}
        shown = (f"{value:g} {units[name]}" for name, value in self.amounts.items() if name != amount)
        return ", ".join([self.noun, *shown])
