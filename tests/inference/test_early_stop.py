import json
from itertools import product

import pytest

from audio_interference.answers.voting import fewest_more, winner
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run, write_rows

VOTE = [SIMULATED, "--task_id", "sample_arc", "--task_split", "noise", "--temperature", 1, "--num_samples", 8]
REPLAY = """import json, os
from audio_interference.inference import Backend, Completion, Model, main

class Replay(Backend):
    def load(self, options):
        self.rows = [json.loads(line) for line in open(os.environ["RESPONSES"])]
        return self

    def generate(self, requests):
        for request in {taken}:
            number, sample = map(int, request.id.removeprefix("q").split("#"))
            yield Completion(id=request.id, text=self.rows[number]["response"][sample], finish_reason="stop")

MODEL = Model(model_id="replay", backend=Replay())
main(MODEL)
"""


def test_a_vote_stops_exactly_when_no_continuation_changes_its_winner():
    winners = {ballots: {winner(ballots)} for ballots in product(["A", "B", "C", None], repeat=8)}
    steps = dict.fromkeys(winners, 0)
    for length in reversed(range(8)):
        for ballots in product(["A", "B", "C", None], repeat=length):
            following = [(*ballots, answer) for answer in ("A", "B", "C", None)]
            winners[ballots] = set().union(*(winners[each] for each in following))
            steps[ballots] = 0 if len(winners[ballots]) == 1 else 1 + min(steps[each] for each in following)
    assert all(fewest_more(ballots, 8) == needed for ballots, needed in steps.items())
    assert [fewest_more(text[:-1], 8) for text in ("AAAA", "ABAAA", "BAAAAA")] == [1, 1, 1]


def extracted(path):
    done = run("evaluate.py", "--input_path", path, "--scs", "--details", path.with_name("details"))
    assert "warning" not in done.stderr
    return [row["extracted"] for row in read_rows(path.with_name("details"))]


@pytest.mark.parametrize("taken", ["requests", "reversed(list(requests))"])
def test_real_votes_need_fewer_samples_and_keep_their_winners(shared_data, tmp_path, taken):
    (source,) = (shared_data / "responses" / "arc_multi").glob("*.jsonl")
    rows = [{"id": f"q{n}", "question": row["query"], **row} for n, row in enumerate(read_rows(source))]
    task = write_rows(
        tmp_path / "task.jsonl", [{k: r[k] for k in ("id", "question", "choices", "answer")} for r in rows]
    )
    (script := tmp_path / "inference_replay.py").write_text(REPLAY.format(taken=taken))
    job = [script, "--task_id", task, "--temperature", 1, "--num_samples", 8, "--output_path"]
    run(*job, tmp_path / "whole.jsonl", env={"RESPONSES": source})
    run(*job, tmp_path / "early.jsonl", "--early_stop", env={"RESPONSES": source})
    counts = [len(row["response"]) for row in read_rows(tmp_path / "early.jsonl")]
    assert sum(counts) / len(counts) == pytest.approx(4.61, abs=0.02)
    assert extracted(tmp_path / "early.jsonl") == extracted(tmp_path / "whole.jsonl")


def test_a_stopped_run_resumes_and_is_never_taken_for_whole(tmp_path, out):
    run(*VOTE, "--output_path", whole := tmp_path / "whole.jsonl")
    assert "already finished" in run(*VOTE, "--early_stop", "--output_path", whole).stderr
    job = [*VOTE, "--early_stop", "--output_path", out]
    run(*job, env={"SIM_DIE_ON": read_rows(whole)[25]["question"]}, status=1)
    assert "Resuming" in run(*job, env={"SIM_LOG": tmp_path / "log"}).stderr
    for early, full in zip(read_rows(out), read_rows(whole), strict=True):
        assert early["response"] == full["response"][: len(early["response"])]
    assert sum(len(row["response"]) for row in read_rows(out)) < 8 * 40
    assert extracted(out) == extracted(whole)
    assert read_record(out)["settings"]["early_stop"] is True
    for flags in ["--per_sample"], ["--scs", "--scoring", "paper"]:
        assert "stopped early" in refusal("evaluate.py", "--input_path", out, *flags)
    assert "pass --early_stop" in refusal(*VOTE, "--output_path", out)


def test_a_vote_that_todays_rules_would_not_have_stopped_is_pointed_out(out):
    row = {"query": "?", "answer": "#### 1", "planned_samples": 8, "response": ["Answer: 1"] * 3 + ["Answer: 2"]}
    done = run("evaluate.py", "--input_path", write_rows(out, [row]), "--scs", "--json")
    assert "could change the winner" in json.loads(done.stdout)["cautions"][0]


@pytest.mark.slow
def test_a_sweep_stops_only_its_votes(tmp_path):
    job = ["sweep.py", "--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--conditions", "silence"]
    assert "ends a vote" in refusal(*job, "--early_stop", status=2)
    job += ["--mitigations", "none", "self_consistency", "--output_dir"]
    run(*job, tmp_path / "whole")
    assert "at most" in run(*job, tmp_path / "early", "--early_stop").stderr
    whole, early = summary(tmp_path / "whole")[-1], summary(tmp_path / "early")[-1]
    assert all(early[key] == whole[key] for key in ("accuracy", "influence_rate", "excess", "num_samples"))
    assert float(early["mitigation_cost"]) < float(whole["mitigation_cost"])
    assert (early["paper_accuracy"], early["early_stop"]) == ("", "True")


@pytest.mark.slow
def test_workers_stop_votes_too(tmp_path, out):
    run(*VOTE, "--early_stop", "--mitigation", "drop_audio", "--output_path", tmp_path / "alone")
    run(*VOTE, "--early_stop", "--mitigation", "drop_audio", "--workers", 2, "--output_path", out)
    assert out.read_bytes() == (tmp_path / "alone").read_bytes()
    assert {row["mitigated_clip"] for row in read_rows(out)} == {"dropped"}
