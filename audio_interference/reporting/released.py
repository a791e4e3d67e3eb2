"""Recognising the files of a report that a release wrote without listing them.

A table must have the release's form in every line, and a figure must be in the page beside it. The forms are spelt out
here, because they must stay as they were when today's tables change.
"""

import base64
import csv
import html
import io
import re
from collections.abc import Iterator
from pathlib import Path

from audio_interference.reporting.figures.files import with_palette
from audio_interference.reporting.task_tables import file_stem

_NUMBER = r"[-+]?\d+\.\d"
_INTERVAL = rf"\[{_NUMBER}, {_NUMBER}\]"


def _form(text: str, **parts: str) -> str:
    """A pattern for this very text, in which each <name> stands for one of `parts`, and <text> for any in a line."""
    parts |= {"text": r"[^\n]*", "number": _NUMBER, "interval": _INTERVAL}
    return re.sub(r"<(\w+)>", lambda found: f"(?:{parts[found[1]]})", re.escape(text))


def _any_number_of(*patterns: str) -> str:
    return f"(?>{'|'.join(patterns)})*+"


_NOTE = "Rates are percentages, and change and excess are points. Brackets are 95<text> 0.05."
_TABLE_START = "\\begin{table}[htbp]\n\\centering\\scriptsize\\setlength{\\tabcolsep}"
_TABLE_END = "\\hline\n\\end{tabular}\n\\end{table}\n"
_SUMMARY_MD = _form(
    f"| Condition | Accuracy | Change | Influence rate | Noise floor | Excess |\n{'|---' * 6}|\n"
    f"<rows>\n{_NOTE}\n<notes>",
    rows=_any_number_of(
        _form("| **<text>** | | | | | |\n"),
        _form("| <text> |<cells>\n", cells=rf"(?: (?:{_NUMBER}(?: {_INTERVAL})?(?:\\\*)?)? \|){{5}}"),
    ),
    notes=_any_number_of("\n", _form("- † <text>\n")),
)
_SUMMARY_TEX = _form(
    f"{_TABLE_START}{{1.5pt}}\\renewcommand{{\\arraystretch}}{{1.2}}\n"
    f"\\caption{{The effect of irrelevant audio. {_NOTE}}}\\smallskip\n"
    "\\begin{tabular}{@{}p{10em}rrrrr@{}}\n"
    "\\hline Condition & Accuracy & Change & Influence rate & Floor & Excess \\\\\n"
    f"<rows>{_TABLE_END}<more>",
    rows=_any_number_of(
        _form("\\hline \\multicolumn{6}{@{}l}{\\textit{<text>}} \\\\\n"),
        _form("\\multicolumn{6}{@{}p{40em}}{<text>} \\\\\n"),
        _form(
            "\\raggedright <text><cells> \\\\\n",
            cells=rf"(?: & (?:\${_NUMBER}(?:\^\{{\*\}})?\$(?: \{{\\tiny \${_INTERVAL}\$\}})?)?){{5}}",
        ),
    ),
    more=r"(?:\\clearpage\n+)?",
)
_CAPTION = "Accuracy / influence rate (<percent>) on <task> (<text> questions), with the 95<text> 0.05).<remarks>"
_CAPTION_PARTS = {
    "percent": r"\\?%",
    "task": r"(?P<task>[^\n]*?)",
    "remarks": r"(?: (?:Rows with repeats|Where a model samples|\S+ Caution:) [^\n]*\.)?",
}
_TASK_MD = _form(
    f"| Model | Text only | <text> |\n|---|--:<text>\n<rows>\n{_CAPTION}\n",
    rows=_any_number_of(
        _form("| <name> |<cells>\n", name=r"(?:\\.|[^|\\\n])*", cells=r"(?: (?:[-+\d./ †\[,\]]|\\\*)* \|)+")
    ),
    **_CAPTION_PARTS,
)
_TASK_TEX = _form(
    f"{_TABLE_START}{{2pt}}\\renewcommand{{\\arraystretch}}{{1.15}}\n<caption>\\smallskip\n"
    f"\\begin{{tabular}}{{@{{}}p{{11em}}<columns>@{{}}}}\n<rows>{_TABLE_END}<more>",
    caption=_form(f"\\caption{{{_CAPTION}}}\\label{{tab:interference-STEM}}", **_CAPTION_PARTS)
    + "|"
    + _form("\\caption{Table~\\ref{tab:interference-STEM}, continued.}"),
    columns="c+",
    rows=_any_number_of(
        _form("\\hline Model & <text> \\\\ \\hline\n"),
        _form(
            "\\raggedright <name><cells> \\tabularnewline\n",
            name=r"(?:\\.|[^&\\\n])*",
            cells=r"(?: & \\parbox\[t\]\{5\.4em\}\{\\centering (?:[^a-z\n]|rlap|dagger|tiny)*?\\strut\})+",
        ),
    ),
    more="\n?",
)
_PAGE = (
    r"(?s)<!doctype html>.{,400}<title>The effect of irrelevant audio</title>.*Scored by audio-interference .*</html>"
)
_FIRST_COLUMNS = "model,task,condition,duration,dbfs,mitigation,num_samples,temperature,top_p,max_tokens,seed,model_id,"
_LAST_COLUMNS = ("path", "elapsed_seconds")  # of each release


def released_files(folder: Path, names: list[str]) -> Iterator[str]:
    page = _text(folder / "report.html") if "report.html" in names else ""
    if not re.fullmatch(_PAGE, page):
        page = ""
    embedded = [base64.b64decode(each) for each in re.findall(r'src="data:image/png;base64,([\w+/=]+)"', page)]
    for name in names:
        if name == "report.html":
            is_ours = bool(page)
        elif name.startswith("figures/"):
            is_ours = bool(embedded) and _is_figure(folder / name, page, embedded)
        else:
            is_ours = name.endswith((".csv", ".md", ".tex")) and _is_table(name, _text(folder / name))
        if is_ours:
            yield name


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")


def _is_table(name: str, text: str) -> bool:
    if name == "summary.csv":
        return text.startswith(_FIRST_COLUMNS) and _is_spreadsheet(text)
    if name == "summary.md":
        return bool(re.fullmatch(_SUMMARY_MD, text))
    if name == "summary.tex":
        return bool(re.fullmatch(f"(?:{_SUMMARY_TEX})+", text))
    # A task's table says whose it is, so a copy under another name is the user's.
    stem, suffix = name.removeprefix("table_").rsplit(".", 1)
    if suffix == "tex":
        return bool(re.fullmatch(f"(?:{_TASK_TEX.replace('STEM', re.escape(stem))})+", text))
    found = re.fullmatch(_TASK_MD, text)
    return found is not None and stem == file_stem(html.unescape(re.sub(r"\\(.)", r"\1", found["task"])))


def _is_spreadsheet(text: str) -> bool:
    try:
        header, *rows = csv.reader(io.StringIO(text, newline=""))
    except csv.Error:
        return False
    return header[-1] in _LAST_COLUMNS and text.endswith("\r\n") and all(len(row) == len(header) for row in rows)


def _is_figure(path: Path, page: str, embedded: list[bytes]) -> bool:
    if path.suffix == ".png":
        return _is_among(path, embedded)
    if path.suffix != ".pdf":
        return False
    pdf = path.read_bytes()
    if "data:application/pdf" in page:
        return f'download="{path.name}" href="data:application/pdf;base64,{base64.b64encode(pdf).decode()}"' in page
    # The first release's page has no PDFs. It drew them without the date that Matplotlib otherwise adds.
    return (
        b"/Creator (Matplotlib" in pdf and b"/CreationDate" not in pdf and _is_among(path.with_suffix(".png"), embedded)
    )


def _is_among(png: Path, embedded: list[bytes]) -> bool:
    """By its pixels, since another version of Pillow may compress them otherwise."""
    from PIL import Image

    def pixels(content: bytes) -> bytes:
        return Image.open(io.BytesIO(content)).convert("RGB").tobytes()

    try:
        return pixels(with_palette(png.read_bytes())) in map(pixels, embedded)
    except (OSError, Image.DecompressionBombError):
        return False
