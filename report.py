"""Write tables, figures and report.html for a folder of results: a sweep's, whole or not, or the paper's.

python report.py --input_dir outputs
"""

from audio_interference.reporting.writing import Wishes, write_report
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, path_flag


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--input_dir", type=path_flag, required=True, help="the folder of results")
    parser.add_argument("--output_dir", type=path_flag, help="where the report goes (default: --input_dir)")
    parser.add_argument("--embed_clips", action="store_true", help="pack your own clips into report.html, to send them")
    parser.add_argument(
        "--reference", metavar="LABEL", help="put the other models on the scoreboard, as fixes of this one"
    )
    parser.add_argument(
        "--conditions", nargs="+", default=(), help="those that the .tex and .md tables show, in this order"
    )
    parser.add_argument(
        "--answers", type=path_flag, metavar="PATH", help="also write every answer to this .parquet or .jsonl file"
    )
    options = vars(parser.parse())
    print(write_report(options.pop("input_dir"), Wishes(**options)))


if __name__ == "__main__":
    run_script(main)
