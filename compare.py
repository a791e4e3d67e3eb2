"""Check that a new checkpoint is no worse than a reference. Both are one model's folder from a sweep.

It exits with 0 if flips, text-only accuracy and listening are each shown to be within the margin,
with 3 if the candidate is detectably worse, and with 4 if the results cannot decide.

python compare.py --candidate outputs/new --reference outputs/old
"""

import json
import sys

from audio_interference.gating.decision import EXIT_CODES, decide
from audio_interference.gating.output import as_json, as_text
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, number_flag, path_flag

_POINTS = number_flag(float, "a number of points from 0.01 to 99, such as 3", lambda value: 0.01 <= value <= 99)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--candidate", type=path_flag, required=True, help="the new model's folder of results")
    parser.add_argument("--reference", type=path_flag, required=True, help="the folder of the model to match")
    parser.add_argument(
        "--margin", type=_POINTS, default=3, help="the loss that is tolerated, in percentage points (default: 3)"
    )
    parser.add_argument("--json", action="store_true", help="print every result as one JSON object")
    options = parser.parse()
    decision = decide(options.candidate, options.reference, options.margin / 100)
    print(json.dumps(as_json(decision)) if options.json else as_text(decision), flush=True)
    sys.exit(EXIT_CODES[decision.verdict])


if __name__ == "__main__":
    run_script(main)
