"""Writing files of questions, and reading them as a run would."""

import csv
import io
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from audio_interference.audio.codec import encode_wav
from audio_interference.tasks.loading import load_questions
from audio_interference.tasks.task_file import open_task
from tests.support.scripts import ROOT, SIMULATED, read_rows, run, write_rows

CHOICE = (
    "Answer the following multiple choice question. The last line of your response should be of the following "
    "format: 'Answer: $LETTER' (without quotes) where LETTER is one of {}. Think step by step before answering.\n\n"
)
SUMS = [{"question": f"What is {n} + 1?", "answer": f"#### {n + 1}"} for n in range(10)]


def ask(task, out, *flags, **options):
    run(SIMULATED, "--task_id", task, "--output_path", out, *flags, **options)
    return read_rows(out)


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


FORMS = ROOT / "tests" / "data" / "question_forms"
WAV = encode_wav(np.zeros(1600))


def load(path):
    return load_questions(*open_task(str(path)))


def save(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        path.write_bytes(parquet(rows))
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=2))
    elif path.suffix == ".jsonl":
        write_rows(path, rows)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
            book.active.append(cells)
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    return path
