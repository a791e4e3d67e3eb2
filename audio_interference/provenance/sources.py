"""What a Python file means, apart from its comments and layout, and which of its versions are therefore one."""

import ast
import functools
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from audio_interference.provenance.shipped import SHIPPED
from audio_interference.results.code import Code, SourceFile
from audio_interference.tasks.seeds import digest_of_bytes


class Source(NamedTuple):
    """One version of a file."""

    module: str
    path: Path
    digest: str  # of its bytes
    meaning: str

    @classmethod
    def of(cls, module: str, path: Path, content: bytes) -> Self:
        return cls(module, path, digest_of_bytes(content), meaning_of(content))


@functools.cache  # a sweep's scripts and cells have their files in common
def meaning_of(content: bytes) -> str:
    """Records hold it, so it must never change."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return digest_of_bytes(content)
    outline = repr(list(_outline(tree)))
    if "'__doc__'" not in outline and "'getdoc'" not in outline:  # or a docstring may be a prompt
        _drop_docstrings(tree)
        outline = repr(list(_outline(tree)))
    return digest_of_bytes(outline.encode())


def _drop_docstrings(tree: ast.AST) -> None:
    for node in ast.walk(tree):
        has_body = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if has_body and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]


def _outline(tree: ast.AST) -> Iterator[object]:
    """Unlike `ast.dump`, without the empty fields that each version of Python adds."""
    for node in ast.walk(tree):
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if value is not None and value != []:
                items = value if isinstance(value, list) else [value]
                yield name, [... if isinstance(item, ast.AST) else item for item in items]


class Meanings:
    """All that some records say of what the versions of a file mean. One may know what an older one does not."""

    def __init__(self, files: Iterable[SourceFile]) -> None:
        self._known = {digest: meaning for file in files for digest, meaning in file.meanings.items()}

    def of(self, digests: Iterable[str]) -> set[str]:
        """Every version that we shipped of one script means the same: an upgrade is no edit."""
        meanings = (self._known.get(digest, digest) for digest in digests)
        return {SHIPPED.get(meaning, meaning) for meaning in meanings}

    def knows(self, digests: Iterable[str]) -> bool:
        return all(digest in self._known or digest in SHIPPED for digest in digests)


def share_a_version(one: SourceFile, other: SourceFile) -> bool | None:
    """None where one has made no answer, or where a record is too old to tell an edit from a comment."""
    meanings, mine, theirs = Meanings([one, other]), [one.digest, *one.ran], [other.digest, *other.ran]
    if meanings.of(mine) & meanings.of(theirs):
        return True
    return False if one.ran and other.ran and meanings.knows(mine + theirs) else None


def conflicting_modules(one: Code, other: Code) -> list[str]:
    return [module for module in one if module in other and share_a_version(one[module], other[module]) is False]


def edited_modules(runs: Iterable[Code]) -> dict[str, SourceFile]:
    """Those of which more than one version made these runs' answers."""
    files: dict[str, list[SourceFile]] = {}
    for code in runs:
        for module, file in code.items():
            files.setdefault(module, []).append(file)
    return {
        module: copies[-1]
        for module, copies in files.items()
        if len(Meanings(copies).of(digest for copy in copies for digest in copy.ran)) > 1
    }
