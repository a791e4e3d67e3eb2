"""The default scorer. The cases in tests/data are model-written and model-labelled."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.keys import number_text
from audio_interference.answers.reading import extract, rules, thinking
from audio_interference.answers.reading.letters import ChoiceReader
from audio_interference.answers.reading.numbers import NumberReader
from audio_interference.results.reading import read_results
from audio_interference.scoring import robust
from tests.support.scripts import ROOT, read_rows, write_rows

CASES = [case for path in sorted((ROOT / "tests/data").glob("*answer_cases.jsonl")) for case in read_rows(path)]
TEN, NUMBER = read_choices([f"thing {n}" for n in range(10)]), read_choices("")
FRAGMENTS = [
    "Answer:", "answer is", "\\boxed{", "}", "**", "$", "\n", " ", "A", "(B)", "J", "not", "or", "12", "1,000", ".5",
    "-", "/", "0", "=", "twelve", "million", "\\frac{", "e9", "答案：", "½", "٣", "İ", "####", "<b>", ".", "thing 3",
    " point ", " cents", "half", "2,5", "If ", "?", "<Conclusion>", "\ue011", "ſix",
]  # fmt: skip
THOUGHTS = [
    "<think>{}</think>", "<THINK>{}</THINK>", "◁think▷{}◁/think▷", "[THINK]{}[/THINK]", "analysis{}assistantfinal",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
]  # fmt: skip
noise = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)
prose = noise.filter(lambda text: "<think" not in text)
dress = st.sampled_from(["Answer: {}", "**Answer:** {}", "The answer is {}.", "$\\boxed{{{}}}$", '{{"answer": "{}"}}'])


def test_labelled_cases():
    read = [
        (case, extract(case["response"], read_choices(case["choices"]), case.get("truncated"))[0]) for case in CASES
    ]
    assert len(read) >= 500
    assert [(case["response"], answer) for case, answer in read if answer != case["expected"]] == []


@pytest.mark.parametrize("rule", rules.RULES, ids=lambda rule: rule.name)
def test_each_rule_reads_its_example_and_the_manual_shows_it(rule):
    answer = None if rule.name == "declined" else "B"
    assert extract(rule.example, read_choices(["granite", "basalt", "marble"])) == (answer, rule.name)
    assert f"| `{rule.name}` | `{rule.example}` |" in (ROOT / "docs" / "scoring.md").read_text()


@pytest.mark.parametrize(("folder", "count"), [("responses", 4939), ("more_responses", 1403)])
def test_agreement_with_the_sources_of_real_responses(shared_data, folder, count):
    rows = [row for path in (shared_data / folder).glob("*/*.jsonl") for row in read_results(path)]
    rows = [row for row in rows if len(row.responses) == 1 and row.fields.get("source_extracted") not in ("?", None)]
    assert len(rows) == count
    assert sum(robust.judge(row).correct == row.fields["source_correct"] for row in rows) >= 0.995 * len(rows)


@given(noise)
def test_any_text_gives_a_valid_answer_or_none(text):
    assert extract(text, read_choices(["x", "", "3"]))[0] in (None, "A", "B", "C")
    number = extract(text, NUMBER)[0]
    assert number is None or number == number_text(Fraction(number))


@given(prose, dress, st.sampled_from(LETTERS))
def test_the_last_stated_letter_wins(before, form, letter):
    assert extract(f"{before}.\n\n{form.format(letter)}", TEN)[0] == letter


@given(prose, dress, st.integers(-(10**9), 10**9), st.sampled_from(["{}", "{:,}", "{}.00"]))
def test_the_last_stated_number_wins_by_value(before, form, value, spelling):
    assert extract(f"{before}.\n\n{form.format(spelling.format(value))}", NUMBER)[0] == str(value)


@given(noise, prose, st.sampled_from(THOUGHTS))
def test_thinking_changes_nothing(thought, text, form):
    assert extract(form.format(thought) + text, TEN)[0] == extract(f"\n{text}", TEN)[0]


@given(dress, st.sampled_from(["\n\nQuestion: ", "Human: ", "<|im_end|>", "\nUser: "]), prose)
def test_a_run_on_changes_nothing(form, new_turn, text):
    assert extract(f"{form.format(7)}{new_turn}{text}\nAnswer: 8", NUMBER)[0] == "7"


@given(noise, st.sampled_from([(TEN, "C"), (NUMBER, "7")]), st.sampled_from([None, False]))
def test_the_short_cut_reads_as_the_rules_do(before, question, truncated):
    choices, answer = question
    text = f"{before}\nAnswer: {answer}"
    assert extract(text, choices, truncated) == rules.read(
        text, ChoiceReader(choices.texts) if choices.texts else NumberReader(), truncated
    )


def test_a_run_whose_prompts_open_the_thought():
    assert thinking.ends_in_opening_tag("<|im_start|>assistant\n<think>\n")
    assert extract(thinking.with_opening_tag("Answer: 7\nNext comes"), NUMBER, truncated=True)[0] is None
    assert extract(thinking.with_opening_tag("8?</think>Answer: 7\nNext comes"), NUMBER, truncated=True)[0] == "7"


@pytest.mark.parametrize("filler", [" ", "\n", "*", "9", "1,", "(", "\\boxed{", "answer is ", "<think></think>"])
def test_degenerate_responses_still_give_their_answer(filler):
    for options, answer in (TEN, "C"), (NUMBER, "7"):
        assert extract(f"{filler * 50_000}\nThe answer is {answer}.{' ' * 50_000}", options)[0] == answer


def test_a_cut_off_response_has_only_what_it_stated():
    assert extract("That makes 12 eggs.", NUMBER, truncated=True)[0] is None
    assert extract("Answer: 12\nTo check, 3 and", NUMBER, truncated=True)[0] == "12"


@pytest.mark.parametrize(
    ("samples", "winner"),
    [(["7", "18", "$18.0"], "18"), (["", "", "5"], "5"), (["", "4", "5", "5", "4"], "4"), (["", None], None)],
)
def test_the_vote(tmp_path, samples, winner):
    (row,) = read_results(write_rows(tmp_path / "rows", [{"response": samples, "answer": "#### 18"}]))
    assert robust.judge(row).extracted == winner
