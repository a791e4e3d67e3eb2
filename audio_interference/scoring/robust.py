"""The default scorer: each sample is read as its type of answer asks, and several samples vote."""

from audio_interference.answers.voting import read_samples, winner
from audio_interference.results.reading import ResultRow
from audio_interference.scoring.verdict import Verdict


def judge(row: ResultRow) -> Verdict:
    readings = read_samples(row.answer_type, row.choices, row.responses, row.truncated, row.starts_in_a_thought)
    answer = winner([answer for answer, _ in readings]) if len(readings) > 1 else readings[0][0]
    return Verdict(answer, row.answer_type.same(answer, row.gold, row.choices), readings)
