"""A vote among a question's samples: who wins, and when no further sample could change that."""

from collections import Counter
from collections.abc import Sequence

from audio_interference.answers.choices import Choices
from audio_interference.answers.reading import Reading
from audio_interference.answers.reading.thinking import with_opening_tag
from audio_interference.answers.types import AnswerType

Ballots = Sequence[str | None]  # each sample's answer, in the samples' order. None does not vote


def read_samples(
    answer_type: AnswerType,
    choices: Choices,
    responses: Sequence[str],
    truncated: Sequence[bool | None],
    start_in_a_thought: bool,
) -> list[Reading]:
    readings: list[Reading] = []
    votes_as: dict[str, str] = {}  # the spellings of one value vote together, under the first
    for response, cut in zip(responses, truncated, strict=True):
        if start_in_a_thought and cut is not False:  # then a thought that never closes is no answer
            response = with_opening_tag(response)
        answer, rule = answer_type.read(response, choices, cut)
        if answer is not None and answer_type.equivalent and len(responses) > 1:
            if answer not in votes_as:
                seen = dict.fromkeys(votes_as.values())
                votes_as[answer] = next((each for each in seen if _pool(answer_type, choices, answer, each)), answer)
            answer = votes_as[answer]
        readings.append((answer, rule))
    return readings


def _pool(answer_type: AnswerType, choices: Choices, answer: str, earlier: str) -> bool:
    return not answer_type.plainly_differ(answer, earlier) and answer_type.same(answer, earlier, choices)


def winner(ballots: Ballots) -> str | None:
    """Of tied answers the first seen wins. Samples are independent, so that is a fair draw."""
    votes = Counter(answer for answer in ballots if answer is not None)
    return max(votes, key=votes.__getitem__, default=None)


def fewest_more(ballots: Ballots, planned: int) -> int:
    """How many more samples it takes at the least to settle the vote: 0 once its winner cannot change."""
    left = planned - len(ballots)
    votes, leader = Counter(answer for answer in ballots if answer is not None), winner(ballots)
    rival_strength, seen_earlier = 0, True  # an answer that is yet to be seen has no votes, and would lose a tie
    for answer, count in votes.items():
        if answer == leader:
            seen_earlier = False
        else:
            rival_strength = max(rival_strength, count + seen_earlier)
    shortfall = rival_strength + left - (0 if leader is None else votes[leader])
    # A sample for the leader closes the gap twice over, since the rival can no longer have it.
    return max(0, min(left, (shortfall + 1) // 2))
