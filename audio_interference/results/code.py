"""The source files that made a run, where its settings cannot vouch for them."""

from collections.abc import Iterable
from dataclasses import dataclass

SCRIPT = "__main__"  # the script's name among the modules


@dataclass(frozen=True)
class SourceFile:
    file: str  # from the script's folder, so that a project can move
    path: str  # absolute, for a library that stays behind
    digest: str  # of the version that may continue the run; empty for a file that is gone
    ran: list[str]  # the digests of all versions that made rows


Code = dict[str, SourceFile]  # by the module's name


def names_its_files(code: Code) -> bool:
    """Records of the first release have only the script's digest."""
    return SCRIPT in code and bool(code[SCRIPT].path)


def edited_files(runs: Iterable[Code], script: str = "the model script") -> list[str]:
    """The files of which more than one version made these runs' rows."""
    versions: dict[str, set[str]] = {}
    names = {}
    for code in runs:
        for module, source in code.items():
            versions.setdefault(module, set()).update(source.ran)
            names[module] = script if module == SCRIPT else source.file
    return [names[module] for module, digests in versions.items() if len(digests) > 1]
