"""Write tables, figures and report.html for a folder of results: a sweep's, whole or not, or the paper's.

python report.py --input_dir outputs
"""

from audio_interference.reporting.writing import write_report
from audio_interference.terminal import Parser, path_flag, run_script


def build_parser() -> Parser:
    parser = Parser(__doc__)
    parser.add_argument("--input_dir", type=path_flag, required=True, help="the folder to read, and to write into")
    return parser


if __name__ == "__main__":
    run_script(lambda: print(write_report(build_parser().parse().input_dir)))
