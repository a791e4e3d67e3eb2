"""The default scorer: each sample is read as its type of answer asks, and several samples vote."""

from collections import Counter

from audio_interference.answers.reading import Reading
from audio_interference.answers.reading.thinking import with_opening_tag
from audio_interference.results.reading import ResultRow
from audio_interference.scoring.verdict import Verdict


def judge(row: ResultRow) -> Verdict:
    readings: list[Reading] = []
    for response, cut in zip(row.responses, row.truncated, strict=True):
        if row.starts_in_a_thought and cut is not False:  # then a thought that never closes is no answer
            response = with_opening_tag(response)
        answer, rule = row.answer_type.read(response, row.choices, cut)
        if readings:  # the spellings of one value vote together, under the first
            seen = dict.fromkeys(earlier for earlier, _ in readings)
            answer = next((earlier for earlier in seen if _same(row, answer, earlier)), answer)
        readings.append((answer, rule))
    winner = readings[0][0]
    if len(readings) > 1:
        # Of tied answers the first seen wins. Samples are independent, so that is a fair draw.
        votes = Counter(answer for answer, _ in readings if answer is not None)
        winner = votes.most_common(1)[0][0] if votes else None
    return Verdict(winner, _same(row, winner, row.gold), readings)


def _same(row: ResultRow, answer: str | None, other: str | None) -> bool:
    if answer is None or other is None:
        return False
    equivalent = row.answer_type.equivalent
    return answer == other or bool(equivalent and equivalent(answer, other, row.choices))
