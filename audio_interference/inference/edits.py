"""Holding a run to the code that made it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from audio_interference.engines import own_code
from audio_interference.engines.own_code import RanFile
from audio_interference.inference.mitigation_process import MitigationProcess
from audio_interference.inference.scripts import Script
from audio_interference.results.code import SCRIPT, Code, SourceFile, names_its_files
from audio_interference.terminal.errors import ModelUnavailableError

REMEDY = "Pass --overwrite to run it again, or --ignore_edits if the edit changes no answer"


@dataclass(frozen=True)
class CodeGuard:
    script: Path
    script_digest: str
    refuses_edits: bool
    accepts_edits: bool  # on the user's word. With neither, an edit gets a warning
    loaded_files: Callable[[], list[RanFile]]  # as they were when they ran, whatever the disk holds now
    elsewhere: dict[str, RanFile] = field(default_factory=dict)  # edits that the model's other records show

    @classmethod
    def of(cls, script: Script, ignore_edits: bool) -> "CodeGuard":
        refuses_edits = script.runs_own_code and not ignore_edits
        return cls(script.path.resolve(), script.digest, refuses_edits, ignore_edits, own_code.ran_files)

    @classmethod
    def of_mitigation(cls, process: MitigationProcess, ignore_edits: bool) -> "CodeGuard":
        return cls(process.path, process.digest, not ignore_edits, ignore_edits, process.files)

    def edits(self, code: Code) -> dict[str, RanFile]:
        """The recorded modules that are no longer what they were, each as it is now."""
        loaded = {self._name(file): file for file in self._with_script(self.loaded_files())}
        now = {module: loaded.get(module) or self._on_disk(module, source) for module, source in code.items()}
        return {module: file for module, file in now.items() if file and file.digest != code[module].digest}

    def reasons_to_refuse(self, code: Code) -> dict[str, RanFile]:
        """A record that names no files may have run any that is known to have been edited."""
        if not self.refuses_edits:
            return {}
        return self.edits(code) | ({} if names_its_files(code) else self.elsewhere)

    def accepting(self, code: Code) -> Code:
        """The record of a run whose edits were said not to matter."""
        return code | {module: replace(code[module], digest=file.digest) for module, file in self.edits(code).items()}

    def after_running(self, code: Code, files: Iterable[RanFile]) -> Code:
        """With the files that are making rows now."""
        code = dict(code)
        for file in self._with_script(files):
            before = code.get(name := self._name(file))
            if before and before.digest != file.digest and self.refuses_edits:
                raise ModelUnavailableError(
                    f"{file.path} is not the version that this run began with. Keep one version on every machine, "
                    "or pass --ignore_edits if the difference changes no answer"
                )
            ran = list(dict.fromkeys([*(before.ran if before else []), file.digest]))
            code[name] = SourceFile(self._relative(file.path), str(file.path), file.digest, ran)
        return code

    def _with_script(self, files: Iterable[RanFile]) -> list[RanFile]:
        others = (file for file in files if file.path.resolve() != self.script)
        return [RanFile(SCRIPT, self.script, self.script_digest), *others]

    def _name(self, file: RanFile) -> str:
        return file.module or self._relative(file.path)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.script.parent)

    def _on_disk(self, module: str, source: SourceFile) -> RanFile | None:
        """None for a file from elsewhere that is gone, such as one that a library generated."""
        beside = Path(os.path.normpath(self.script.parent / source.file))
        is_of_the_project = not source.file.startswith("..")
        for path in [beside] if is_of_the_project else [Path(source.path), beside]:
            if path.is_file():
                return RanFile(module, path, own_code.digest_of(path.read_bytes()))
        return RanFile(module, beside, "") if is_of_the_project else None


def describe_edits(edits: dict[str, RanFile]) -> str:
    return " and ".join(f"{file.path} {'has changed' if file.digest else 'is gone'}" for file in edits.values())
