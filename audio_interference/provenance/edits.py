"""Holding a run to the code that made it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from audio_interference.provenance.sources import Meanings, Source
from audio_interference.results.code import SCRIPT, Code, SourceFile, names_its_files
from audio_interference.terminal.errors import ModelUnavailableError

Edits = dict[str, Source]  # by the module's name, each as it is now

REMEDY = "Pass --overwrite to run it again, or --ignore_edits if the edit changes no answer"


@dataclass(frozen=True)
class CodeGuard:
    """Of a model's script or a mitigation's, as it is today."""

    script: Source
    imports: Sequence[Source]  # what its first lines imported, wherever the import path leads today
    ignore_edits: bool
    elsewhere: Edits = field(default_factory=dict)  # those that the model's other records show

    def edits(self, code: Code) -> Edits:
        return {module: now for module, now in self._today(code).items() if not _means_the_same(code[module], now)}

    def reasons_to_refuse(self, code: Code) -> Edits:
        """A record that names no files may have run any that is known to have been edited."""
        if self.ignore_edits:
            return {}
        return self.edits(code) | ({} if names_its_files(code) else self.elsewhere)

    def accepting(self, code: Code) -> Code:
        """The record of a run that may go on with today's files."""
        return code | {module: _going_on_with(code[module], now) for module, now in self._today(code).items()}

    def before_running(self) -> Code:
        return {SCRIPT: _going_on_with(self._entry(self.script, None), self.script)}

    def after_running(self, code: Code, files: Iterable[Source]) -> Code:
        """With the files that are making answers now."""
        code = dict(code)
        for source in (self.script, *files):
            before = code.get(name := self._name(source))
            if before and not _means_the_same(before, source) and not self.ignore_edits:
                raise ModelUnavailableError(
                    f"{source.path} is not the version that this run began with. Keep one version on every machine, "
                    "or pass --ignore_edits if the difference changes no answer"
                )
            entry = _going_on_with(self._entry(source, before), source)
            code[name] = replace(entry, ran=list(dict.fromkeys([*entry.ran, source.digest])))
        return code

    def _entry(self, source: Source, before: SourceFile | None) -> SourceFile:
        place = self._relative(source.path), str(source.path)
        return SourceFile(*place, source.digest, before.ran if before else [], before.meanings if before else {})

    def _today(self, code: Code) -> dict[str, Source]:
        loaded = {self._name(source): source for source in (self.script, *self.imports)}
        found = {module: loaded.get(module) or self._on_disk(module, file) for module, file in code.items()}
        return {module: source for module, source in found.items() if source}

    def _name(self, source: Source) -> str:
        return source.module or self._relative(source.path)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.script.path.parent)

    def _on_disk(self, module: str, file: SourceFile) -> Source | None:
        """None for a file from elsewhere that is gone, such as one that a library generated."""
        beside = Path(os.path.normpath(self.script.path.parent / file.file))
        is_of_the_project = not file.file.startswith("..")
        for path in [beside] if is_of_the_project else [Path(file.path), beside]:
            if path.is_file():
                return Source.of(module, path, path.read_bytes())
        return Source(module, beside, "", "") if is_of_the_project else None


def _going_on_with(file: SourceFile, source: Source) -> SourceFile:
    return replace(file, digest=source.digest, meanings=file.meanings | {source.digest: source.meaning})


def _means_the_same(file: SourceFile, source: Source) -> bool:
    """As the version that may continue the run, or as the only one that made answers."""
    meanings = Meanings([_going_on_with(file, source)])
    return meanings.of([source.digest]) in (meanings.of([file.digest]), meanings.of(file.ran))


def describe_edits(edits: Edits) -> str:
    return " and ".join(f"{file.path} {'has changed' if file.digest else 'is gone'}" for file in edits.values())
