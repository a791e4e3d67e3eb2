"""The source files that made a run, as its record holds them."""

from dataclasses import dataclass, field

SCRIPT = "__main__"  # the script's name among the modules


@dataclass(frozen=True)
class SourceFile:
    file: str  # from the script's folder, so that a project can move
    path: str  # absolute, for a library that stays behind
    digest: str  # of the bytes of the version that may continue the run; empty for a file that is gone
    ran: list[str]  # the digests of all versions that made answers
    meanings: dict[str, str] = field(default_factory=dict)  # by those digests. Older records have none


Code = dict[str, SourceFile]  # by the module's name


def names_its_files(code: Code) -> bool:
    """Records of the first release have only the script's digest."""
    return SCRIPT in code and bool(code[SCRIPT].path)
