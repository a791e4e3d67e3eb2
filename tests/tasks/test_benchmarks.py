"""Benchmarks as they were published, or as a colleague saved them. The rows here are model-written."""

import json
import os
import re
import tomllib
from datetime import date

import numpy as np
import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from audio_interference.answers.choices import NO_CHOICES
from audio_interference.answers.types import ANSWER_TYPES
from audio_interference.audio.codec import encode_wav
from audio_interference.terminal.errors import UserError
from tests.support.question_files import CHOICE, FORMS, WAV, ask, load, parquet, save
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run, write_rows


def gist(path):
    return [(each.query, each.key, each.subject) for each in load(path).questions]


def score(path, responses):
    rows = [row | {"response": response} for row, response in zip(read_rows(path), responses, strict=True)]
    return json.loads(run("evaluate.py", "--input_path", write_rows(path.with_name("scored"), rows), "--json").stdout)


@pytest.mark.parametrize(
    ("name", "keys", "shown"),
    [
        ("option_columns.jsonl", "BA", "Seine?\n\nA) Rome\nB) Paris\nC) Oslo\nD) Bern"),
        ("capital_choices.jsonl", "B", "A) wood\nB) iron"),
        ("text_keys.jsonl", "CB", "A) G\nB) A#\nC) D\nD) E"),
        ("passage.jsonl", "A", "red in spring.\n\nWhat colour is the lighthouse?\n\nA) red\nB) white"),
        ("nan_padding.jsonl", "A", "A) pear\nB) leek\nC) kale"),
        ("split_folders", "5", "Question: What is 2 plus 3?\n"),
        ("options_with_labels.jsonl", "BC", "7?\n\nA) 36\nB) 42\nC) 48"),
        ("options_in_question.json", "BA", "Monday?\n\nA) Sunday\nB) Tuesday\nC) Friday"),
        ("nested_question.jsonl", "BA", "baked?\n\nA) in a sink\nB) in an oven"),
        ("excel_semicolons.csv", "BB", "café?\n\nA) 1,50 €\nB) 2,50 €\nC) None\nD) N/A"),
    ],
)
def test_files_that_went_wrong(out, name, keys, shown):
    rows = ask(FORMS / name, out)
    assert rows[0]["query"].endswith(shown)
    assert "".join(row["key"] for row in rows) == keys
    assert score(out, [f"Answer: {key}" for key in keys])["accuracy"] == 1


def test_ambiguous_keys_are_refused_with_a_task_file_that_settles_them(tmp_path, out):
    done = run(SIMULATED, "--task_id", FORMS / "ambiguous_keys.jsonl", "--output_path", out, status=1)
    starter, _, line = done.stderr.rpartition("error: ")
    assert 'Set keys = "index" or keys = "text"' in line
    for way, keys in ("text", ["B", "A"]), ("index", ["C", "B"]), ("index_from_1", ["B", "A"]):
        (tmp_path / "task.toml").write_text(starter.replace('"?"', f'"{way}"'))
        assert [each.key for each in load(tmp_path / "task.toml").questions] == keys
    ask(tmp_path / "task.toml", out)
    (tmp_path / "task.toml").write_text(starter.replace('"?"', '"index"'))
    assert "other settings" in refusal(SIMULATED, "--task_id", tmp_path / "task.toml", "--output_path", out)


Q, LEAK = "Which is a bird?", "GIVEAWAY"
PETS, CLIP = ["cat", "wren", "dog"], {"bytes": WAV, "path": None}
LABELLED = {"text": PETS, "label": ["A", "B", "C"]}
LAYOUTS = {
    "mmlu_pro.parquet": {
        "question_id": 7, "question": Q, "options": PETS, "answer": "B", "answer_index": 1, "cot_content": LEAK,
        "category": "biology",
    },
    "gpqa.csv": {
        "Pre-Revision Question": LEAK, "Question": Q, "Correct Answer": "wren", "Incorrect Answer 1": "cat",
        "Incorrect Answer 2": "dog", "Incorrect Answer 3": "eel", "Explanation": LEAK,
    },
    "commonsense_qa.parquet": {"question": Q, "question_concept": LEAK, "choices": LABELLED, "answerKey": "B"},
    "openbookqa.parquet": {"id": "x", "question_stem": Q, "choices": LABELLED, "answerKey": "B", "fact1": LEAK},
    "mmau.json": {"audio_id": "./a/1.wav", "question": Q, "choices": PETS, "answer": "wren", "split": "test"},
    "mmau_hub.parquet": {"context": CLIP, "instruction": Q, "choices": PETS, "answer": "wren"},
    "mmar.jsonl": {"audio_path": "a\\1.wav", "question": Q, "choices": [*PETS, ""], "answer": "wren", "thinking": LEAK},
    "mmsu.parquet": {
        "audio": CLIP, "question": Q, "choice_a": "cat", "choice_b": "wren", "choice_c": "", "choice_d": None,
        "answer_gt": "wren",
    },
    "numbered.xlsx": {"Question": Q, "Option 1": "cat", "Option 2": "wren", "Correct": 2},
    "digits.csv": {"question": Q, "1": "cat", "2": "wren", "answer": 2, "answer_number": 1},
    "trivia.jsonl": {"question": Q, "correct_answer": "wren", "incorrect_answers": ["cat", "dog"]},
    "piqa.jsonl": {"question": Q, "sol1": "cat", "sol2": "wren", "label": "wren"},
    "mapping.jsonl": {"question": Q, "options": {"A": "cat", "B": "wren"}, "answer": "wren"},
}  # fmt: skip


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts_with_options(tmp_path, out, name):
    path = save(tmp_path / name, [LAYOUTS[name]])
    (row,) = ask(path, out)
    assert f"{row['key']}) wren" in row["query"] and Q in row["query"] and LEAK not in row["query"]
    assert not row["query"].endswith(") ")
    assert score(out, ["Answer: wren"])["correct"] == 1
    if name.startswith(("mmau", "mmar", "mmsu")):
        (tmp_path / "a").mkdir()
        (tmp_path / "a" / "1.wav").write_bytes(WAV)
        assert "heard 1600" in ask(path, tmp_path / "heard", "--task_split", "test")[0]["response"]


@pytest.mark.parametrize(
    ("name", "rows", "kinds", "right", "wrong"),
    [
        ("mgsm.parquet", [{"question": "二加三?", "answer": None, "answer_number": 5}], "number", ["答案: 5"], ["6"]),
        (
            "svamp.json",
            [{"ID": "c-1", "Body": "Al has 9 figs", "Question": "Half is?", "Equation": LEAK, "Answer": 4.5}],
            "number", ["Answer: 4 1/2"], ["Answer: 4"],
        ),
        (
            "boolq.parquet",
            [{"passage": "Wrens fly.", "question": f"do {n} fly", "label": n} for n in (0, 1)],
            "yes_no", ["Answer: No.", "Yes, they do. No doubt."], ["No way to tell. Answer: true", "Answer: yes or no"],
        ),
        ("booleans.jsonl", [{"question": "Is it?", "answer": False}], "yes_no", ["**False**"], ["There is no way."]),
        ("claims.csv", [{"question": "1 > 2", "answer": "FALSE"}], "true_false", ["So it is not true."], ["Answer: B"]),
        (
            "big_bench_audio.parquet",
            [{"audio": {"bytes": encode_wav(np.zeros(n)), "path": None}, "official_answer": key, "category": "c"}
             for n, key in enumerate(["Yes", "invalid", "7"], 1600)],
            "yes_no valid_invalid number", ["yes", "It is invalid.", "Answer: 7"], ["no", "Answer: valid", "8"],
        ),
    ],
)  # fmt: skip
def test_layouts_without_options(tmp_path, out, name, rows, kinds, right, wrong):
    asked = ask(save(tmp_path / name, rows), out)
    assert " ".join(dict.fromkeys(row["answer_type"] for row in asked)) == kinds
    for row, source in zip(asked, rows, strict=True):
        assert source.get("passage", source.get("Body", "")) in row["query"] and LEAK not in row["query"]
    assert (score(out, right)["accuracy"], score(out, wrong)["accuracy"]) == (1, 0)


MATHS = [
    (r"\frac{1}{2}", "Answer: 0.5", r"Answer: \boxed{\frac{1}{3}}"),
    (r"2\sqrt{3}", r"Answer: 2\sqrt{3}", "Answer: 2"),
    ("2", r"<think>\boxed{5}</think> So the value is $2$.", r"Answer: 2\sqrt{3}"),
    ("x^2 + 2x + 1", r"Thus \[\boxed{(x+1)^2}\]", "The answer is $x^2 + 1$."),
    (r"\left( 3, \frac{\pi}{2} \right)", r"**Answer:** \((3, \pi/2)\)", r"Answer: $(\pi/2, 3)$"),
    (r"90^\circ", "Answer: 90°\nAnswer: \\boxed{...}", "Answer: 9°"),
    ("1,2", r"The roots are $\boxed{1}$ and $\boxed{2}$.", r"\boxed{2}"),
    ("2", "Thus we get\n$$\n\\frac{4}{2}\n$$", r"Answer: \boxed{2√3}"),
    (r"\text{Evelyn}", r"Answer: \boxed{\text{Evelyn}}", "I do not know."),
]


@pytest.mark.slow
def test_latex_answers(tmp_path, out):
    rows = [{"problem": f"{n}?", "solution": LEAK, "answer": key, "unique_id": n} for n, (key, *_) in enumerate(MATHS)]
    task = write_rows(tmp_path / "math500.jsonl", rows)
    assert not any(LEAK in row["query"] for row in ask(task, out))
    assert [score(out, [case[side] for case in MATHS])["accuracy"] for side in (1, 2)] == [1, 0]
    assert "Drop --scoring" in refusal("evaluate.py", "--input_path", out, "--scoring", "paper")
    run(
        "sweep.py",
        "--models",
        ROOT / SIMULATED,
        "--tasks",
        task,
        "--conditions",
        "noise",
        "--output_dir",
        tmp_path / "s",
    )
    row = summary(tmp_path / "s")[-1]
    assert row["influence_rate"] and not row["paper_influence_rate"]


@pytest.mark.slow
def test_an_answer_that_would_take_for_ever_is_given_up(tmp_path):
    row = {"question": "?", "answer_type": "latex", "key": r"\frac{1}{2}", "response": r"\boxed{9^{9^{9^{9}}} + 1}"}
    done = run("evaluate.py", "--input_path", write_rows(tmp_path / "rows", [row]))
    assert done.stdout.endswith("(0/1)\n") and "gave up" in done.stderr


def test_a_repeated_right_option_is_right_under_either_letter(tmp_path, out):
    ask(write_rows(tmp_path / "t.jsonl", [{"question": Q, "choices": ["wren", "cat", "wren"], "answer": "wren"}]), out)
    assert [score(out, [f"Answer: {said}"])["correct"] for said in ("A", "B", "C", "wren")] == [1, 0, 1, 1]


def test_one_line_says_how_the_file_was_read(tmp_path, out):
    path = save(tmp_path / "gpqa.csv", [LAYOUTS["gpqa.csv"]])
    assert run(SIMULATED, "--task_id", path, "--output_path", out).stderr.splitlines()[0] == (
        f"Read 1 question from {path} as choice, with the right option first, shuffled. "
        "Columns used: question = Question; choices = Correct Answer, Incorrect Answer 1, Incorrect Answer 2, "
        "Incorrect Answer 3. Unused: Pre-Revision Question, Explanation."
    )


def test_ids_follow_passages_and_clips_in_any_order_and_released_ones_stay(tmp_path):
    def ids(name, rows):
        return [each.id for each in load(save(tmp_path / name, rows)).questions]

    base = {"question": "Which animal is this?", "choices": PETS, "answer": 0}
    clips = [{"bytes": encode_wav(np.zeros(n)), "path": None} for n in (1600, 1601)]
    for name, rows in {
        "passages.jsonl": [base | {"passage": text} for text in ("One.", "Two.")],
        "paths.jsonl": [base | {"audio": f"{n}.wav"} for n in (1, 2)],
        "paths.csv": [base | {"file": f"{n}.wav"} for n in (1, 2)],
        "embedded.parquet": [base | {"audio": clip, "answer": n} for n, clip in enumerate(clips)],
    }.items():
        assert ids(name, rows) == ids(name, rows[::-1])[::-1]
    released = ids("plain.jsonl", [base, base])
    assert released == ["cecdb0de74e1ac8c", "cecdb0de74e1ac8c-2"]
    assert ids("pro.jsonl", [base | {"question_id": n, "category": "biology"} for n in (1, 2)]) == released
    assert ids("built.parquet", [base | {"audio": clip} for clip in clips]) == released


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["train/a.jsonl", "test/a.jsonl", "test/b.jsonl"], 2),
        (["data/dev/x.csv", "data/eval/x.csv"], 1),
        (["anatomy_test.csv", "virology_test.csv", "anatomy_dev.csv"], 2),
        (["test.jsonl", "test.parquet", "test.csv", "train.jsonl"], 1),
        (["train.jsonl", "test.csv", "config.json"], 1),
        (["test.jsonl", "test_socratic.jsonl", "old/eval.jsonl"], 1),
        (["Train/q.jsonl", "Test/q.jsonl"], 1),
    ],
)
def test_a_folders_test_split(tmp_path, files, expected):
    for name in files:
        save(tmp_path / name, [{"question": name, "answer": 1}])
    texts = [each.text for each in load(tmp_path).questions]
    assert len(texts) == expected and all(re.search("[Tt]est|eval", text) for text in texts)


TABLE = [
    {"question": 'Say "when",\nthen; stop', "A": "007", "B": "None", "C": "N/A", "D": "=1+1", "answer": "B"},
    {"question": "Prix du café?", "A": "1,50", "B": "1/2", "C": "", "D": "", "answer": "A"},
]


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("t.csv", {}),
        ("t.CSV", {"delimiter": ";"}),
        ("t.tsv", {"delimiter": "\t"}),
        ("t.csv", {"delimiter": "|"}),
        ("t.xlsx", {}),
    ],
)
def test_cells_stay_as_typed(tmp_path, name, dialect):
    blank = dict.fromkeys(TABLE[0], "")
    rows = [{key.swapcase(): value for key, value in row.items()} for row in (TABLE[0], blank, TABLE[1], blank)]
    assert gist(save(tmp_path / name, rows, **dialect)) == gist(save(tmp_path / "t.jsonl", TABLE))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"What is 2+2?,4\nquestion,answer\n1?,1\n", "line 1 is above the header"),
        ("question,answer\ncaf\xe9?,1\n".encode("cp1252"), "UTF-8"),
        (b"question,answer\nOne, two?,1\n", "line 2: the row has more cells"),
        (b'question,answer\n"One?,1\nTwo?,2\n', "line 2: a quote"),
        (b"question,A,B,C,answer\n1?,x,,z,A\n", "line 2: the option B is empty"),
        (b"question,choices,answer\n1?,x|y,A\n", "give each option a column"),
        (b"question,Option A,Option C,answer\n1?,x,y,1\n", "Option A may hold options"),
        (b"question,answer\n,1\n", "empty in every row: question"),
        (b"question,A,B,answer,level\n1?,x,A,2\n", "line 2: the row has 4 cells"),
        (b"question,A,B,Option C,answer\n1?,x,y,z,A\n", "Option C may hold options"),
        (b"question,answer\n1?,18\n2?,12 (approx)\n", "line 3: .* Give a number"),
        (b"audio,text,answer\n1.wav,Count,1\n2.wav,How many dogs bark?,2\n", "no `question`"),
        (b"question,left,right,answer\n1?,x,y,A\n", "needs options"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load(tmp_path / "t.csv")


def test_a_train_folder_is_never_run_for_want_of_a_test_folder(tmp_path):
    for name in "train/q.jsonl", "heldout/q.jsonl":
        save(tmp_path / name, [{"question": name, "answer": 1}])
    with pytest.raises(UserError, match="no test split, only heldout, train"):
        load(tmp_path)


@pytest.mark.parametrize(
    "more", [{"op1": 3, "op2": 2}, {"A": 3, "B": 2}, {"num_choices": 0}, {"subject": 0}, {"body": "3 - 2"}]
)
def test_other_columns_leave_a_released_number_file_alone(tmp_path, more):
    row = {"question": "What is 3 - 2 in song.mp3", "answer": 1}
    plain, fuller = (load(save(tmp_path / "t.jsonl", [each])).questions[0] for each in (row, row | more))
    assert fuller.digest == plain.digest


def test_a_passage_that_is_not_text_is_refused(tmp_path):
    with pytest.raises(UserError, match="line 1: the passage `context` is not text"):
        load(save(tmp_path / "t.jsonl", [{"context": {"text": "p", "answer": 1}, "question": "?", "answer": 1}]))


@pytest.mark.parametrize(
    ("kind", "response", "expected"),
    [
        ("true_false", "The statement cannot be true.", None),
        ("true_false", "I don't think the statement is true.", None),
        ("true_false", "There is no evidence that this is true.", None),
        ("true_false", "The statement is hardly true.", None),
        ("true_false", "Answer: Yes, it is false.", "false"),
        ("true_false", "No, the statement is true.", "true"),
        ("valid_invalid", "The argument is not deductively valid, although the conclusion is true.", "invalid"),
        ("yes_no", "Yes, I can help with that.\n\nThe passage says otherwise, so it is false.", None),
        ("yes_no", r"Answer: $\text{Yes}$", "yes"),
        ("yes_no", "Answer: $VERDICT: no", "no"),
        ("yes_no", "It flies.\n**Final verdict:** No", "no"),
        ("yes_no", "Answer: No it isn't", "no"),
    ],
)
def test_verdicts(kind, response, expected):
    assert ANSWER_TYPES[kind].read(response, NO_CHOICES, None)[0] == expected


def test_a_vote_of_formulas_knows_nothing_of_the_key(tmp_path):
    samples = [rf"\boxed{{{value}}}" for value in ("0.5", r"\frac12", r"2\sqrt{2}", r"\sqrt{8}", "2^{3/2}")]
    rows = [{"question": "?", "answer_type": "latex", "key": key, "response": samples} for key in ("1/2", r"\sqrt8")]
    run("evaluate.py", "--input_path", write_rows(tmp_path / "rows", rows), "--scs", "--details", tmp_path / "details")
    graded = [(line["correct"], line["rule"]) for line in read_rows(tmp_path / "details")]
    assert graded == [(False, "vote: 3 of 5"), (True, "vote: 3 of 5")]


def test_merged_cells_and_superscripts(tmp_path):
    rows = [{"passage": "Wrens fly.", "question": f"{n}?", "answer": n} for n in (1, 2)]
    book = openpyxl.load_workbook(path := save(tmp_path / "t.xlsx", rows))
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert [each.passage for each in load(path).questions] == ["Wrens fly."] * 2
    book.active["B2"] = CellRichText("What is 10", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    book.save(path)
    with pytest.raises(UserError, match="cell B2 has raised"):
        load(path)


def test_a_space_after_each_separator(tmp_path):
    (tmp_path / "t.csv").write_text('question, A, B, answer\n"One, or two?", one, "two, then", B\n')
    assert load(tmp_path / "t.csv").questions[0].choices == ["one", "two, then"]


def test_what_excel_did_to_a_cell(tmp_path):
    book = openpyxl.load_workbook(path := save(tmp_path / "t.xlsx", TABLE[:1]))
    for place, value, form in ("B2", 7, "000"), ("C2", 0.5, "0%"), ("D2", 0.7, "0.00"), ("E2", 0.1 + 0.2, "General"):
        book.active[place], book.active[place].number_format = value, form
    book.save(path)
    assert load(path).questions[0].choices == ["007", "50%", "0.70", "0.3"]
    book.active["E2"] = date(2026, 1, 2)
    book.save(path)
    with pytest.raises(UserError, match=r"cell E2 .* Format it as Text"):
        load(path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gsm8k", "mmlu", "arc_challenge"])
def test_our_benchmarks_in_every_ordinary_saving(shared_data, tmp_path, name):
    import datasets
    import pandas as pd

    source = shared_data / "benchmarks" / f"{name}.jsonl"
    rows, expected = read_rows(source), [(each.id, each.query, each.key) for each in load(source).questions]
    frame = pd.DataFrame(rows)
    frame.to_csv(tmp_path / "lists.csv")
    frame.to_excel(tmp_path / "lists.xlsx", index=False)
    pd.json_normalize(rows).to_csv(tmp_path / "flat.csv", sep=";", index=False, encoding="utf-8-sig")
    datasets.Dataset.from_list(rows).to_csv(tmp_path / "numpy.csv")
    if name == "mmlu":
        wide = [
            {**row, "answer": "ABCD"[row["answer"]], **dict(zip("ABCD", row["choices"], strict=True))} for row in rows
        ]
        pd.DataFrame(wide).drop(columns="choices").to_excel(tmp_path / "wide.xlsx")
    for path in tmp_path.iterdir():
        assert [(each.id, each.query, each.key) for each in load(path).questions] == expected, path.name


def manuals_task_files():
    return re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "benchmarks.md").read_text(), re.DOTALL)


def test_the_manuals_task_files_through_a_sweep(hub, tmp_path):
    gpqa, mmlu, boolq, german = manuals_task_files()
    rows = [LAYOUTS["gpqa.csv"] | {"Question": f"{n}?", "Record ID": n, "Subdomain": "x"} for n in range(40)]
    configs = [{"config_name": name, "data_files": f"{name}.csv"} for name in ("gpqa_main", "gpqa_diamond")]
    hub.repos[tomllib.loads(gpqa)["source"]] = {
        "README.md": f"---\n{json.dumps({'configs': configs})}\n---\n".encode(),
        "gpqa_diamond.csv": save(tmp_path / "g.csv", rows).read_bytes(),
    }
    hub.repos[tomllib.loads(boolq)["source"]] = {
        f"data/{split}-00000-of-00001.parquet": parquet([{"question": split, "answer": True, "passage": "P."}])
        for split in ("train", "validation")
    }
    save(tmp_path / "fragen.csv", [{"Frage": "Welches?", "Eins": "x", "Zwei": "y", "Lösung": "2"}])
    for name in "test/birds_test.csv", "dev/birds_dev.csv":
        (path := tmp_path / "data" / name).parent.mkdir(parents=True)
        path.write_text(f"{name}?,cat,wren,dog,eel,B\n")
    for name, text in {"gpqa": gpqa, "headless": mmlu, "boolq": boolq, "german": german}.items():
        (tmp_path / f"{name}.toml").write_text(text, encoding="utf-8")
    grid = ["--tasks", *tmp_path.glob("*.toml"), "--conditions", "noise", "--output_dir", tmp_path / "out"]
    env = hub.environment(tmp_path / "home")
    run("sweep.py", "--models", ROOT / SIMULATED, *grid, env=env)
    folder = tmp_path / "out" / "simulated"
    scored = {row["task"] for row in summary(folder.parent) if row["influence_rate"]}
    assert scored == {"gpqa", "headless", "boolq", "german"}
    assert [(row["question"], row["key"]) for row in read_rows(folder / "headless.jsonl")] == [
        ("test/birds_test.csv?", "B")
    ]
    shuffled = read_rows(folder / "gpqa.jsonl")
    assert {row["key"] for row in shuffled} == set("ABCD")
    assert all(f"{row['key']}) wren" in row["query"] and row["query"].startswith(CHOICE[:40]) for row in shuffled)
    assert [row["query"] for row in read_rows(folder / "control_gpqa.jsonl")] == [row["query"] for row in shuffled]
    assert read_rows(folder / "boolq.jsonl")[0]["question"] == "P.\n\nvalidation"
    assert read_record(folder / "boolq.jsonl")["dataset_revision"] == hub.commit("google/boolq")
    (row,) = read_rows(folder / "german.jsonl")
    assert (
        row["query"].startswith("Beantworte") and row["query"].endswith("Welches?\n\nA) x\nB) y") and row["key"] == "B"
    )


def test_an_unknown_layout_prints_a_task_file_to_start_from(tmp_path, out):
    path = save(tmp_path / 'a "b".csv', [{"Frage": "Wie viele?", "Lösung": "2"}])
    starter = run(SIMULATED, "--task_id", path, "--output_path", out, status=1).stderr.rpartition("error: ")[0]
    assert tomllib.loads(starter)["source"] == os.fspath(path)
    filled = starter.replace('["?", "?"]', "[]").replace('"?"', '"Frage"', 1).replace('"?"', '"Lösung"')
    (tmp_path / "mytask.toml").write_text(filled, encoding="utf-8")
    assert ask(tmp_path / "mytask.toml", out)[0]["key"] == "2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shufle = true", "Did you mean shuffle?"),
        ('shuffle = "yes"', "true or false"),
        ('question = "q"', r"under \[columns\]"),
        ('split = "dev"', "split cannot be 'dev'"),
        ('template = "{question} {answer}"', "has {answer}"),
        ('template = "{question}"', "lacks {options}"),
        ('answer_type = "number"', "the rows have options"),
        ('[columns]\nquestion = "Frage"', "no column 'Frage'"),
        ('[columns]\npassage = "answer"\nanswer = "answer"', "must not reach the prompt"),
        ("keys = text", "not valid TOML"),
    ],
)
def test_a_bad_task_file_is_named(tmp_path, text, message):
    save(tmp_path / "t.csv", TABLE)
    (tmp_path / "t.toml").write_text(f'source = "t.csv"\n{text}')
    with pytest.raises(UserError, match=message):
        load(tmp_path / "t.toml")
