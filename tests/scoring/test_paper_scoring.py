import pytest

from audio_interference.results.reading import read_results
from audio_interference.scoring import paper
from tests.support.scripts import run, write_rows


def test_every_real_response_scores_as_in_the_paper(shared_data):
    responses = 0
    for path in (shared_data / "responses").glob("*/*.jsonl"):
        for row in read_results(path):
            verdict = paper.judge(row)
            extracted = [answer for answer, _ in verdict.readings]
            expected = row.fields["paper_extracted"]
            assert extracted == (expected if isinstance(expected, list) else [expected]), (path, row.line)
            assert verdict.correct == row.fields["paper_correct"], (path, row.line)
            responses += len(extracted)
    assert responses > 11_000


@pytest.mark.parametrize(
    ("response", "letter"),
    [("Answer: Based on this, D", "B"), ("The clip is completely silent.", "C"), ("**Answer:** $D$", "D"), ("?", None)],
)
def test_the_papers_faults_are_kept(response, letter):
    assert paper.read_letter(response)[0] == letter


def test_standard_output_is_the_papers_one_line(tmp_path):
    def results(name, *responses):
        rows = [{"query": f"q{n}", "choices": "", "response": r, "answer": "#### 5"} for n, r in enumerate(responses)]
        return write_rows(tmp_path / name, rows)

    flags = ["--task_id", "gsm8k", "--scoring", "paper", "--scs"]
    audio = results("audio", ["5", "4", "4"], ["5", "5", "4"], ["", "", "5"])
    text = results("text", ["5", "5", "5"], ["5", "4", "3"], ["1", "1", "1"])
    assert run("evaluate.py", "--input_path", audio, *flags).stdout == "Accuracy: 33.33% (1/3)\n"
    assert run("influence_rate.py", "--input_path", audio, "--target_path", text, *flags).stdout == "33.33%\n"
