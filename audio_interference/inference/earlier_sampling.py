"""Going on with an endpoint's samples that were drawn under its own top_k and min_p."""

from collections.abc import Iterable
from dataclasses import replace

from audio_interference.inference.planning import Run
from audio_interference.results.record import RunRecord
from audio_interference.terminal.messages import warn_once


def sampled_as_before(run: Run, earlier: Iterable[RunRecord]) -> Run:
    """Answers that join these, or are compared with them, must be drawn in the same way."""
    samplings = [each.settings.sampling for each in earlier if each.settings.sampling.temperature]
    if not run.settings.sampling.unfiltered or not samplings or any(each.unfiltered for each in samplings):
        return run
    warn_once(
        f"the saved samples of {run.model.id} were drawn with any top_k and min_p that its server adds, so new ones "
        "are too. To sample without those, choose a new place for the output, or pass --overwrite to replace them"
    )
    settings = replace(run.settings, sampling=run.settings.sampling.with_filters(True))
    return replace(run, record=replace(run.record, settings=settings))
