"""The default scorer: each sample is read as its type of answer asks, and several samples vote."""

from collections import Counter

from audio_interference.results.reading import ResultRow
from audio_interference.scoring.verdict import Verdict


def judge(row: ResultRow) -> Verdict:
    read = row.answer_type.read
    readings = [read(response, row.choices, cut) for response, cut in zip(row.responses, row.truncated, strict=True)]
    winner = readings[0][0]
    if len(readings) > 1:
        # Of tied answers the first seen wins. Samples are independent, so that is a fair draw.
        votes = Counter(answer for answer, _ in readings if answer is not None)
        winner = votes.most_common(1)[0][0] if votes else None
    return Verdict(winner, winner == row.gold, readings)
