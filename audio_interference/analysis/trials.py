"""Which runs of different models were put to the same test."""

from typing import NamedTuple

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.provenance.stimuli import HeardClips


class Trial(NamedTuple):
    """All that two models' runs must share to be compared. The fields are named as a message would name them."""

    condition: str
    mitigation: str
    use_of_direct: bool
    questions: str
    clips: HeardClips | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None


def trial_of(run: ScoredRun) -> Trial:
    description = run.source.description
    sampling = description.record.settings.sampling if description.record else None
    return Trial(
        condition=f"{description.listening or ''} {run.condition.audio or ''}",
        mitigation=run.decoding.fix,
        use_of_direct=run.decoding.direct,
        questions=run.stimuli.questions,
        clips=run.stimuli.clips,
        temperature=run.decoding.temperature,
        top_p=sampling.top_p if sampling and sampling.temperature else None,  # greedy decoding ignores it
        max_tokens=sampling.max_tokens if sampling else None,
    )
