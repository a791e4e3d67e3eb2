"""What the speech gate costs a clip, and how long all of MMLU's spoken hints take to make.

Speech is made with one clip on each core. The gate works ahead of the engine, in up to four processes.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from audio_interference.conditions.kinds import Hint
from audio_interference.conditions.materials import Materials
from audio_interference.inference.mitigating import find_mitigation, stopping
from audio_interference.requests.request import Request
from audio_interference.terminal.processes import usable_cores
from perf.measuring import scratch, shared_data, show, timed

SAMPLE = 200


def main() -> None:
    with scratch() as folder:
        os.environ["HF_ASSETS_CACHE"] = str(folder)  # an empty cache of speech
        materials = Materials()
        task = materials.task(str(shared_data() / "benchmarks" / "mmlu.jsonl"))
        everything, sample = (materials.stimuli(task, Hint(), 0, limit) for limit in (None, SAMPLE))
        assert everything.clips and sample.clips
        materials.stimuli(task, Hint(), 1, 12).prepare(materials.stimuli(task, Hint(), 1, 12).questions)  # downloads
        seconds = timed(lambda: sample.prepare(sample.questions))
        clips = [sample.clips.load(question) for question in sample.questions]
        spoken = sum(map(len, clips)) / 16000
        distinct = len({everything.clips.identify(question) for question in everything.questions})
        made = len({sample.clips.identify(question) for question in sample.questions})
        show(f"making {made} hints, against the {spoken:.0f} s that they last", seconds / spoken)
        show(f"all of MMLU's {distinct:,} distinct hints, at that rate", seconds * distinct / made / 60, " minutes")
        show("their size in the cache", 2 * 16000 * spoken / SAMPLE * distinct / 1e9, " GB")
        show("the same hints again, against the first time", timed(lambda: sample.prepare(sample.questions)) / seconds)

    requests = [Request(id="", text="?", audio=np.resize(clip, 5 * 16000)) for clip in clips]
    for name in "drop_audio", "speech_gate":
        mitigation = find_mitigation(name)
        with stopping(mitigation):
            mitigation.apply(requests[0])
            each = timed(lambda: list(map(mitigation.apply, requests))) / len(requests)  # noqa: B023
        show(f"{name} on a clip of 5 s", 1000 * each, " ms")
        show("against the clip's length", 100 * each / 5, "%")

    gate, copies = find_mitigation("speech_gate"), min(4, usable_cores())
    with stopping(gate), ThreadPoolExecutor(copies) as pool:
        list(pool.map(gate.apply, requests))  # starts the processes
        together = timed(lambda: list(pool.map(gate.apply, requests))) / len(requests)
    show(f"the speed of speech_gate in {copies} processes, against one", each / together)


if __name__ == "__main__":
    main()
