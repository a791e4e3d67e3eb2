"""The `audio-interference` command. Every script is a subcommand of it."""

import sys
from pathlib import Path
from types import ModuleType

from audio_interference import __version__
from audio_interference.terminal.errors import suggest
from audio_interference.terminal.installation import script_folder
from audio_interference.terminal.messages import say

_NAME = "audio-interference"


def _scripts() -> dict[str, Path]:
    folder = script_folder()
    paths = [*sorted(folder.glob("*.py")), *sorted(folder.glob("build_dataset/*.py"))]
    return {" ".join(path.relative_to(folder).with_suffix("").parts): path for path in paths}


def _usage(scripts: dict[str, Path]) -> str:
    lines = [f"usage: {_NAME} [--version] COMMAND [--help] ...", "", "commands:"]
    for name, path in scripts.items():
        summary = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("r").strip('"')
        lines.append(f"  {name:<32}{summary.partition('. ')[0].removesuffix('.')}")
    return "\n".join(lines)


def main() -> None:
    scripts, words = _scripts(), sys.argv[1:]
    if words[:1] == ["--version"]:
        return print(_NAME, __version__)
    if words[:1] == ["build_dataset"]:
        words[:2] = [" ".join(words[:2])]
    if not words or words[0].removeprefix("build_dataset").strip() in ("", "-h", "--help"):
        return print(_usage(scripts))
    name = words[0].removesuffix(".py").replace("/", " ").replace("-", "_")
    if name not in scripts:
        say(f"error: {words[0]!r} is not a command. {suggest(name, scripts)}")
        sys.exit(2)
    # As `python SCRIPT` would, except that its folder, with our evaluate.py, stays off the import path.
    script = sys.modules["__main__"] = ModuleType("__main__")
    script.__file__, script.__package__ = str(scripts[name]), __package__
    sys.argv = [f"{_NAME} {name}", *words[1:]]
    exec(compile(scripts[name].read_bytes(), scripts[name], "exec"), vars(script))


if __name__ == "__main__":
    main()
