"""Finding the mitigation that a user names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audio_interference.inference.mitigation_scripts import SUBJECT, ScriptApply, open_mitigation
from audio_interference.inference.script_process import ScriptProcess
from audio_interference.requests.mitigations import MITIGATIONS, PROMPT, Mitigation, with_sentence
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.calls import read_arguments, split_call
from audio_interference.terminal.errors import UserError, suggest
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.installation import script_folder

MITIGATION_HELP = (
    "none, prompt, 'prompt=Your sentence', self_consistency, speech_gate, drop_audio, scale_encoder, or the path of "
    "a script. A script's parameters follow it, as in speech_gate:threshold=0.3"
)


def find_mitigation(text: str) -> Mitigation:
    """A name, prompt=SENTENCE, or a path. A name may also be that of a script in the working folder."""
    if text in MITIGATIONS:
        return MITIGATIONS[text]
    kind, equals, sentence = text.partition("=")
    if equals and kind == PROMPT.name:
        if not sentence.strip():
            raise UserError("prompt= has no sentence. Write one after it, and put the whole in quotes")
        return with_sentence(sentence.strip())
    bundled = script_folder() / "mitigations"
    text, arguments = split_call(text)
    if text in MITIGATIONS:
        raise UserError(f"the fix {text} takes no parameters")
    file = text.removesuffix(".py") + ".py"
    for path in (path_flag(text or " "), bundled / file, bundled.parent / file, Path(file)):
        if path.suffix == ".py" and path.is_file():
            return _read_script(path.resolve(), arguments)
    if text.endswith(".py") or "/" in text:
        raise UserError(f"{text}: no such script. Give the path of a .py file")
    names = [*MITIGATIONS, *sorted(path.stem for path in bundled.glob("*.py"))]
    raise UserError(f"{text!r} is not a fix's name or path, nor prompt=SENTENCE. {suggest(text, names)}")


def _read_script(path: Path, arguments: str) -> Mitigation:
    if path.stem.lower() in MITIGATIONS or path.stem.startswith(f"{PROMPT.name}="):
        raise UserError(f"{path} would be named {path.stem}, as a built-in fix is. Rename the file")
    if ":" in path.stem:
        raise UserError(f"{path} has a colon in its name, which would be read as the start of parameters. Rename it")
    return open_mitigation(path, read_arguments(arguments))


def process_of(mitigation: Mitigation) -> ScriptProcess | None:
    """None for a mitigation that is no script."""
    return mitigation.apply.process if isinstance(mitigation.apply, ScriptApply) else None


def is_a_mitigations_fault(row: Row) -> bool:
    """Such a failure says nothing against the model, whose other runs must go on."""
    return str(row.get("error")).startswith(f"{SUBJECT} ")


@contextmanager
def stopping(*mitigations: Mitigation) -> Iterator[None]:
    """Afterwards, their processes have ended and have freed what they held."""
    try:
        yield
    finally:
        for process in filter(None, map(process_of, mitigations)):
            process.stop()
