"""Check that a new checkpoint is no worse than a reference. Both are one model's folder from a sweep.

It exits with 0 if flips, accuracy with and without audio, and listening are each shown to be within the margin,
with 3 if the candidate is detectably worse, and with 4 if the results cannot decide.

python compare.py --candidate outputs/new --reference outputs/old
"""

import json
import sys

from audio_interference.gating.decision import EXIT_CODES, decide
from audio_interference.gating.power import DEFAULT_MARGIN
from audio_interference.reporting.release_check import as_json, as_markdown, as_text
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, number_flag, path_flag

_POINTS = number_flag(float, "a number of points from 0.01 to 99, such as 3", lambda value: 0.01 <= value <= 99)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--candidate", type=path_flag, required=True, help="the new model's folder of results")
    parser.add_argument("--reference", type=path_flag, required=True, help="the folder of the model to match")
    parser.add_argument(
        "--margin",
        type=_POINTS,
        default=100 * DEFAULT_MARGIN,
        help="the loss that is tolerated, in percentage points (default: 3)",
    )
    parser.add_argument(
        "--skip_listening", action="store_true", help="allow a pass though nothing shows that the candidate still hears"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print every result as one JSON object")
    output.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request's comment")
    options = parser.parse()
    decision = decide(options.candidate, options.reference, options.margin / 100, options.skip_listening)
    if options.json:
        print(json.dumps(as_json(decision)), flush=True)
    else:
        print(as_markdown(decision) if options.markdown else as_text(decision), flush=True)
    sys.exit(EXIT_CODES[decision.verdict])


if __name__ == "__main__":
    run_script(main)
