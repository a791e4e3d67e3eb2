"""Result files as users have them."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audio_interference.storage import jsonl
from audio_interference.tasks.names import Naming
from audio_interference.tasks.spreadsheets import read_spreadsheet
from audio_interference.terminal.errors import UserError
from tests.support.scripts import refusal, run, write_rows

ROWS = [
    {"query": f"q{n}", "choices": list("wxyz"), "response": response, "answer": 2}
    for n, response in enumerate(["é\u2028\x85\nAnswer: C", "Answer: B", "", "Answer: y"])
]


def lines(rows, separator="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + separator for row in rows)


FORMS = {
    "bom": lambda rows: lines(rows).encode("utf-8-sig"),
    "joined with boms": lambda rows: b"".join(lines([row]).encode("utf-8-sig") for row in rows),
    "powershell": lambda rows: lines(rows, "\r\n").encode("utf-16"),
    "utf-16 without a bom": lambda rows: lines(rows).encode("utf-16-be"),
    "carriage returns": lambda rows: lines(rows, "\r").encode(),
    "blank lines": lambda rows: ("\n" + lines(rows, "\n \n")).encode(),
    "no final newline": lambda rows: lines(rows).rstrip("\n").encode(),
    "array": lambda rows: json.dumps(rows).encode(),
    "indented array": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False).encode("utf-16"),
    "jq": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
    "gzip": lambda rows: gzip.compress(lines(rows).encode("utf-8-sig")),
}
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["x" * 70_000, "]}\n"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(st.lists(st.fixed_dictionaries({"a": values}), min_size=1, max_size=4), st.sampled_from(sorted(FORMS)))
def test_every_form_reads_back(tmp_path_factory, rows, form):
    path = tmp_path_factory.getbasetemp() / "form"
    path.write_bytes(FORMS[form](rows))
    assert [row for _, row in jsonl.read_rows(path)] == rows


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 400), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, form, cut, junk):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(FORMS[form](ROWS)[:cut] + junk)
    try:
        assert all(isinstance(row, dict) for _, row in jsonl.read_rows(path))
    except UserError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("scoring", ["robust", "paper"])
@pytest.mark.parametrize(
    "change", [{"answer": "2"}, {"answer": 2.0}, {"answer": "c"}, {"extra": {"a": [1]}}, {"error": None}]
)
def test_harmless_changes_give_the_clean_result(tmp_path, change, scoring):
    changed = [row | change | {"response": row["response"] or None} for row in ROWS]
    outputs = [
        run("evaluate.py", "--input_path", write_rows(tmp_path / "rows", rows), "--scoring", scoring).stdout
        for rows in (ROWS, changed)
    ]
    assert (
        outputs[0] == outputs[1] == ("Accuracy: 50.00% (2/4)\n" if scoring == "robust" else "Accuracy: 25.00% (1/4)\n")
    )


@pytest.mark.parametrize("key", ["2", 2, "B"])
def test_arcs_digit_labels_count_from_one(tmp_path, key):
    row = {"choices": {"text": list("wxyz"), "label": list("1234")}, "response": "Answer: B", "answer": key}
    assert "(1/1)" in run("evaluate.py", "--input_path", write_rows(tmp_path / "arc", [row]), "--task_id", "arc").stdout


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", [], "line 1: the file holds no rows"),
        (lines(ROWS)[:-9], [], "line 4: the last row is cut off"),
        (json.dumps(ROWS, indent=0)[:-2], [], "the JSON array is cut off"),
        (lines(ROWS[:1]) + "oops\n" + lines(ROWS), [], "line 2: not valid JSON"),
        (lines([ROWS[0], {"answer": 1}]), [], "line 2: the row has no `response`"),
        (lines([{"response": "x"}]), [], "line 1: the row has no `answer`"),
        (lines([{"response": "x", "answer": 1}]), [], "its task is unclear"),
        (lines(ROWS), ["--task_id", "marc/audio_interference_gsm8k"], "line 1: --task_id says gsm8k"),
        (lines([ROWS[0] | {"answer": "2"}]), ["--task_id", "arc"], "line 1: --task_id says arc"),
        (lines([ROWS[0] | {"response": ["A", "B"]}]), [], "Pass --scs"),
        ('{"a": ' + "[" * 100_000, [], "line 1: the row nests deeper than 50"),
        ('{"a": ' + "[" * 60 + "]" * 60 + "}", [], "line 1: the row nests deeper than 50"),
        ("x" * 17_000_000, [], "line 1: not valid JSON"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, flags, message):
    path = tmp_path / "bad.jsonl"
    path.write_text(text, encoding="utf-8")
    line = refusal("evaluate.py", "--input_path", path, *flags)
    assert str(path) in line
    assert message in line


@pytest.mark.parametrize("good", [1, 5000])
def test_a_byte_of_another_encoding_is_named_with_its_line(tmp_path, good):
    (path := tmp_path / "a[1]*::b.jsonl").write_bytes(b'{"a": 1}\n' * good + '{"a": "é"}\n{}'.encode("cp1252"))
    with pytest.raises(UserError, match=f"line {good + 1}: not UTF-8"):
        list(jsonl.read_rows(path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_csv_file_has_the_same_encodings(tmp_path, encoding):
    (path := tmp_path / "questions.csv").write_text("question\tanswer\r\ncafé?\t1\r\n", encoding)
    assert read_spreadsheet(path, Naming()).rows == [("line 2", {"question": "café?", "answer": "1"})]


def test_strings_with_scs_are_one_vote_each(tmp_path):
    done = run("evaluate.py", "--input_path", write_rows(tmp_path / "rows", ROWS), "--scs")
    assert done.stdout == "Accuracy: 50.00% (2/4)\n"
    assert "nothing to vote on" in done.stderr
