"""Question files that were once misread. The rows here are model-written."""

import json
import random
import re
from pathlib import Path

import openpyxl
import pytest

from audio_interference.answers.choices import NO_CHOICES, read_choices
from audio_interference.answers.keys import number_key
from audio_interference.tasks.sources import open_source
from audio_interference.terminal.errors import UserError
from tests.support.question_files import FORMS, WAV, ask, load, save
from tests.support.scripts import SIMULATED, read_rows, refusal, run, write_rows


def keys_of(path):
    return [each.key for each in load(path).questions]


def options_of(path):
    return [list(read_choices(each.choices).texts) for each in load(path).questions]


def task_file(source, settings):
    (path := source.with_name("task.toml")).write_text(f'source = "{source.name}"\n{settings}')
    return path


def quiz(tmp_path, options, keys):
    rows = [{"question": f"{number}?", "choices": options, "answer": key} for number, key in enumerate(keys)]
    return write_rows(tmp_path / "quiz.jsonl", rows)


def text_file(tmp_path, text, name="t.csv"):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    return path


def workbook(tmp_path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for cells in rows:
            sheet.append(cells)
    book.save(path := tmp_path / "book.xlsx")
    return path


CREPES = "Which café sells crêpes?\n\nA) Zoë’s\nB) Al’s\nC) Bo’s\nD) Cy’s"


@pytest.mark.parametrize(
    ("name", "keys", "shown"),
    [
        ("options_name_options.toml", "C D", "A) iron\nB) copper\nC) Both A and B\nD) None of the above"),
        ("padded_options.jsonl", "A B", "A) pear\nB) brick"),
        ("decimal_commas.csv", "0.125 3.142 12", "by 8?\n"),
        ("merged_rows.xlsx", "A B", "Q one?\n\nA) x\nB) y\nC) z"),
        ("far_empty_cell.xlsx", "A", "Q one?\n\nA) x\nB) y\nC) z"),
        ("title_above_header.csv", "A B", CREPES),
        ("sep_line.csv", "A B", CREPES),
        ("wrapped_rows.json", "A B", CREPES),
        ("excel_unicode_text.txt", "A B", CREPES),
        ("short_row.csv", "2 4", "1+1?\n"),
        ("read_me_sheet_first.xlsx", "18 1200", "cost?\n"),
        ("currency_key.xlsx", "18 1200", "cost?\n"),
        ("opening_quote.tsv", "A", '"Hamlet" was written by whom?\n\nA) Shakespeare\nB) Marlowe'),
    ],
)
def test_the_right_result(name, keys, shown):
    assert keys_of(FORMS / name) == keys.split()
    assert load(FORMS / name).questions[0].query.endswith(shown)


def test_a_missing_header_is_refused_with_a_task_file_that_gives_it(tmp_path, out):
    done = run(SIMULATED, "--task_id", FORMS / "no_header.csv", "--output_path", out, status=1)
    starter, _, line = done.stderr.rpartition("error: ")
    assert "header may be missing" in line
    assert [row["key"] for row in ask(text_file(tmp_path, starter, "task.toml"), out)] == ["B", "A", "C"]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("t.csv", '[columns]\nquestion = "What is 1+1?"\nanswer = "2"', "header may be missing"),
        ("t.csv", 'header = ["question", "question"]', "twice"),
        ("t.csv", 'header = ["question", "A", "B", "answer"]', "line 1: the row has 2 cells"),
        ("t.jsonl", 'header = ["question", "answer"]', "Drop header"),
    ],
)
def test_a_task_file_loses_no_row(tmp_path, name, settings, message):
    with pytest.raises(UserError, match=message):
        load(task_file(text_file(tmp_path, "What is 1+1?,2\nWhat is 2+2?,4\n", name), settings))


def test_clips_follow_their_rows_past_a_given_header_and_a_total(tmp_path, out):
    (tmp_path / "a.wav").write_bytes(WAV)
    source = text_file(tmp_path, "Subtotal,0,\nCount,2,a.wav\nTotal,2,\n")
    (row,) = ask(task_file(source, 'header = ["question", "answer", "audio"]'), out, "--task_split", "test")
    assert (row["question"], row["clip"]) == ("Count", "a.wav")


def test_a_column_may_be_a_path(tmp_path):
    row = {"item": {"ask": "Which flies?", "opts": [{"t": "cat"}, {"t": "wren"}], "why": "wings"}, "gold": [{"n": "B"}]}
    settings = '[columns]\nquestion = "item.ask"\nchoices = "item.opts.t"\nanswer = "gold.0.n"'
    for name in "t.jsonl", "t.parquet":
        (question,) = load(task_file(save(tmp_path / name, [row]), settings)).questions
        assert question.query.endswith("\n\nWhich flies?\n\nA) cat\nB) wren") and question.key == "B"


def test_json_lines_in_a_txt_file(tmp_path):
    assert keys_of(text_file(tmp_path, '{"question": "1+1?", "answer": 2}\n', "t.txt")) == ["2"]


@pytest.mark.parametrize(
    ("options", "key", "shown", "letter"),
    [
        (["(A)2", "(B)3"], "B", ["2", "3"], "B"),
        (["A)A)59", "B)B)69"], "B", ["59", "69"], "B"),
        (["a. x", "b. y"], "b. y", ["x", "y"], "B"),
        (["1) x", "2) y"], "y", ["x", "y"], "B"),
        (["B) y", "A) x"], "B", ["x", "y"], "B"),
        (["B) two", "A) one"], "two", ["two", "one"], "A"),
        ({"A": "A: x ", "B": "B: y"}, "B", ["x", "y"], "B"),
        (["x", " y", "z"], "B", ["x", "y", "z"], "B"),
        (["A. thaliana", "E. coli", "C. elegans"], "C", ["A. thaliana", "E. coli", "C. elegans"], "C"),
        (["1.5", "2.5"], "B", ["1.5", "2.5"], "B"),
        (["A cat", "B cells"], "B", ["A cat", "B cells"], "B"),
        (["(A)", "(B)"], "B", ["(A)", "(B)"], "B"),
    ],
)
def test_each_label_is_shown_once(tmp_path, options, key, shown, letter):
    path = quiz(tmp_path, options, [key])
    assert (options_of(path), keys_of(path)) == ([shown], [letter])


def test_untidy_labels_in_a_labelled_file(tmp_path):
    rows = [["(A)w", "(B)x", "(C)y", "(D)z"]] * 2 + [["  A．w", "B? x", "(C)y", "(C)z"]]
    path = write_rows(tmp_path / "t.jsonl", [{"question": "?", "options": row, "label": "D"} for row in rows])
    assert options_of(path) == [list("wxyz")] * 3


def test_options_in_both_the_question_and_a_list(tmp_path):
    row = {"question": "Which?\nA. x\nB. y", "choices": ["x", "y"], "answer": "B"}
    assert load(save(tmp_path / "t.jsonl", [row])).questions[0].query.endswith(".\n\nWhich?\n\nA) x\nB) y")


def test_labelled_lines_stay_in_a_question_with_a_number_key(tmp_path):
    row = {"question": "Add the prices.\n(A) 3\n(B) 4", "answer": 7}
    assert load(save(tmp_path / "t.jsonl", [row])).questions[0].text == row["question"]


def test_tidying_keeps_the_released_id_and_its_answers_apart():
    (question, _) = load(FORMS / "padded_options.jsonl").questions
    assert question.id == "7377fe7081b661e1"
    assert question.digest != "895eae5d7af2aa40"


def test_an_untidy_mmlu_question_is_asked_as_in_the_paper(shared_data, tmp_path):
    rows = read_rows(shared_data / "benchmarks" / "mmlu.jsonl")
    untidy = [row for row in rows if any(text != text.strip() or text[:3] == "(A)" for text in row["choices"])]
    assert len(untidy) >= 42
    assert options_of(write_rows(tmp_path / "some.jsonl", untidy)) == [row["choices"] for row in untidy]


@pytest.mark.parametrize(
    ("options", "keys", "ways"),
    [
        (list("wxyz"), [1, 3, 2], {"index": "BDC", "index_from_1": "ACB"}),
        (list("wxyz"), ["1", "1"], {"index": "BB", "index_from_1": "AA"}),
        (list("wxyz"), [1, 4], {"index_from_1": "AD"}),
        ([1, 0, 3, 2], [0, 1, 2], {"index": "ABC", "text": "BAD"}),
        (list("1032"), [0, 1, 2], {"index": "ABC", "text": "BAD"}),
    ],
)
def test_keys_that_can_be_read_in_two_ways_need_a_choice(tmp_path, options, keys, ways):
    with pytest.raises(UserError) as refused:
        load(path := quiz(tmp_path, options, keys))
    for way, letters in ways.items():
        assert f'keys = "{way}"' in str(refused.value)
        assert keys_of(task_file(path, f'keys = "{way}"')) == list(letters)


def test_letters_and_digits_in_one_file_are_refused(tmp_path, out):
    path = quiz(tmp_path, list("wxyz"), ["A", "B", "3", "D"])
    assert re.search("line 3: .* in the same way", refusal(SIMULATED, "--task_id", path, "--output_path", out))


def test_keys_are_right_or_refused(tmp_path):
    chance, accepted = random.Random(0), 0
    for _ in range(300):
        options = chance.sample(range(chance.choice([4, 6, 50])), 4)
        right = [chance.randrange(4) for _ in range(chance.randint(2, 6))]
        keys = chance.choice([right, [place + 1 for place in right], [options[place] for place in right]])
        try:
            found = keys_of(quiz(tmp_path, options, keys))
        except UserError:
            continue
        accepted += 1
        assert found == ["ABCD"[place] for place in right], (options, keys)
    assert accepted > 50


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("question;answer\n1?;1.200,5\n2?;-1,5 €\n3?;1.000", "1200.5 -1.5 1000"),
        ("question;answer\n1?;0.125\n2?;1,200", "0.125 1200"),
        ("question;answer\n1?;#### 2,125", "2125"),
        ('question,answer\n1?,"1,200"\n2?,3.142', "1200 3.142"),
        ("question\tanswer\n1?\t3.142", "3.142"),
        ("My sums\n\nQuiz,2026\nquestion,answer\n1?,1\nTotal,1", "1"),
        ("id,question,answer,by\n1,1?,5,Al\n,Total:,5,Al\nTotal,1,,", "5"),
        ("topic,question,answer\nSum,2+2,4\nCount,3 > 5?,no", "4 no"),
        ("question,answer\nNumber of legs,8\nSum 2 3,5\nTotal of 2 and 4?,6", "8 5 6"),
        ("question,A,B,answer\nMean,unkind,kind,A\nTotal,,,1", "A"),
    ],
)
def test_keys_in_a_spreadsheet(tmp_path, text, expected):
    assert keys_of(text_file(tmp_path, text)) == expected.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question\tanswer\n1?\t3,142", "line 2: the key '3,142' may have decimals or thousands"),
        ('question,answer\n1?,"0,125"', "line 2: the key '0,125' may have a decimal comma"),
        ("question;answer\n1?;0,5\n2?;0.5", "line 2: .* in the same way"),
        ("question,answer\n1+1?,2\n2+2?,4\nToplam,6", "line 4: 'Toplam' may be a total"),
        ("question,answer\n1+1?,2\n2+2?,4\nTotal marks available,20", "line 4: .* may be a total"),
    ],
)
def test_doubtful_keys_are_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(text_file(tmp_path, text))


def test_a_task_file_decides_the_decimal_mark(tmp_path):
    source = text_file(tmp_path, (FORMS / "thousands_dots.csv").read_text())
    with pytest.raises(UserError, match=r"line 2: the key '12\.000'"):
        load(source)
    assert keys_of(task_file(source, 'keys = "decimal_comma"')) == ["12000", "1500"]
    assert keys_of(task_file(source, 'keys = "decimal_point"')) == ["12", "1.5"]
    with pytest.raises(UserError):
        number_key("0,125", NO_CHOICES)


def sums(start, header=("question", "answer")):
    return [header, *([f"What is {n} + 0?", n] for n in range(start, start + 10))]


def test_every_visible_sheet_with_questions_is_read(tmp_path):
    path = workbook(
        tmp_path,
        hidden=["Old"],
        About=[["Author", "Al"], ["Version", 2]],
        Old=sums(90),
        Easy=[["Easy ones"], [], *sums(0), ["Total", "=SUM(B4:B13)"]],
        Middle=[cells[::-1] for cells in sums(10, ("Question", "ANSWER"))],
        Hard=sums(20),
    )
    assert keys_of(path) == list(map(str, range(30)))
    assert load(path).account.endswith("Not questions: sheet About; sheet Easy, row 1; sheet Easy, row 14.")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (sums(10)[1:], "sheet Two seems to hold questions"),
        (sums(10, ("Frage", "Lösung")), "sheet Two seems to hold questions"),
        ([["2+2", 4], ["3+3", 6]], "sheet Two seems to hold questions"),
        ([["Bird", "cat", "wren", "B"]], "sheet Two seems to hold questions"),
        (sums(10, ("problem", "answer")), "sheet Two, row 2: no `question`"),
        ([["context", "question", "answer"], ["Q.", "2?", 2]], "in passage, and others in context"),
    ],
)
def test_no_sheet_is_passed_over_in_silence(tmp_path, second, message):
    with pytest.raises(UserError, match=message):
        load(workbook(tmp_path, One=[["passage", "question", "answer"], ["P.", "1?", 1]], Two=second))


@pytest.mark.parametrize(
    ("options", "places"),
    [
        (["w", "x", "y", "z", "Both A and C"], {0, 2, 4}),
        (["w", "x", "y", "(a) or (b)", "z"], {0, 1, 3}),
        (["w", "x", "y", "All of the above"], {0, 1, 2, 3}),
        (["w", "x", "y", "None of these"], {3}),
        (["w", "x", "Vitamin A", "a + b"], set()),
    ],
)
def test_a_shuffle_leaves_options_that_name_options(tmp_path, options, places):
    task = task_file(quiz(tmp_path, options, ["B"] * 30), "shuffle = true")
    orders = options_of(task)
    assert {place for place, text in enumerate(options) if all(order[place] == text for order in orders)} == places
    assert {order["ABCDE".index(key)] for order, key in zip(orders, keys_of(task), strict=True)} == {"x"}


def test_all_of_the_above_goes_last_where_the_right_option_comes_first(tmp_path):
    row = {"question": "?", "correct_answer": "All of the above", "incorrect_answers": ["x", "y"]}
    assert keys_of(save(tmp_path / "t.jsonl", [row])) == ["C"]


DATA_FILES = [
    "data/a.jsonl", "data/old/b.jsonl", "data/.c.jsonl", "en/test.jsonl", "en_hard/test.jsonl", "test_en/train.jsonl",
    "test_en/x_test.jsonl", ".kept/d.jsonl",
]  # fmt: skip


def dataset_with(folder, config):
    for name in DATA_FILES:
        save(folder / name, [{"question": name, "answer": 1}])
    (folder / "README.md").write_text(f"---\n{json.dumps({'configs': [{'config_name': 'default'} | config]})}\n---\n")
    return str(folder)


@pytest.mark.parametrize(
    "config",
    [
        {"data_files": "data/*.jsonl"},
        {"data_files": ["./data/**", ".kept/*"]},
        {"data_files": [{"split": "test", "path": "**/test.jsonl"}]},
        {"data_files": "*/?.jsonl"},
        {"data_dir": "en"},
        {"data_dir": "./en/"},
        {"data_dir": "test_en"},
        {"data_dir": "data", "data_files": "**/b.jsonl"},
    ],
    ids=str,
)
def test_a_card_chooses_the_files_that_datasets_does(tmp_path, config):
    import datasets

    folder = dataset_with(tmp_path / "set", config)
    theirs = datasets.load_dataset_builder(folder, cache_dir=str(tmp_path / "cache")).config.data_files
    ours = open_source(folder)
    for split, files in theirs.items():
        assert ours.files(str(split)) == list(map(Path, files))


@pytest.mark.parametrize(
    ("files", "message"), [(["data/a.jsonl", "data/gone.jsonl"], "gone.jsonl"), ("data/**.jsonl", "has the pattern")]
)
def test_a_card_that_datasets_refuses_is_refused(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        load(dataset_with(tmp_path, {"data_files": files}))
