"""When two requests are the same, so that one answer serves both."""

from typing import NamedTuple

from audio_interference.provenance.differences import between_runs
from audio_interference.provenance.doubts import mixtures
from audio_interference.provenance.sources import Meanings
from audio_interference.results.description import RunDescription
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import OF_MITIGATION
from audio_interference.storage.jsonl import Row

# A request that lost its clip is not the baseline's, or a fix that drops clips would seem to beat the noise floor.
DROPPED = "dropped"
# How two runs may differ, since each row tells what came of it.
_TOLD_BY_ROWS = {"task_id", "questions", "limit", "task_type", "task_split", "audio", "mitigation_code", *OF_MITIGATION}


class RequestKey(NamedTuple):
    """All that tells requests apart among runs that `answer_alike`. Whatever varies within a run belongs here."""

    question: str  # its id, from which the samples' seeds are derived
    text: str
    heard: str | None  # a digest of the clip, DROPPED, or None where there never was one


def keys_of(row: Row) -> list[RequestKey]:
    """Of a row, with its answer or before it. Any one of them shows a request to be the same."""
    if row.get("patched"):  # another model answered it
        return []
    became = row.get("mitigated_clip")
    if became == DROPPED:
        heard = [DROPPED]
    elif became not in (None, "kept"):
        heard = []  # no row holds a digest of what a mitigation made
    elif row.get("clip"):
        heard = [digest for name in ("clip_samples", "clip_fingerprint") if (digest := row.get(name))]
    else:
        return [RequestKey(row["id"], str(row.get("query")), None)]
    return [RequestKey(row["id"], str(row.get("query")), each) for each in heard]


def answer_alike(earlier: RunDescription, today: RunRecord, device: str | None) -> bool:
    """Whether an earlier run's answer to a request is beyond doubt the one that today's run would get."""
    record = earlier.record
    if not record or between_runs(record, today).keys() - _TOLD_BY_ROWS or any(mixtures([earlier])):
        return False
    if any(Meanings([file]).of(file.ran) - Meanings([file]).of([file.digest]) for file in record.model.code.values()):
        return False  # an edit was let pass, and the new record would not show it
    # Other libraries and devices round differently, and that would be counted as flips.
    libraries = [record.libraries, *record.earlier_libraries]
    return all(each == today.libraries for each in libraries) and set(record.devices) <= {device}
