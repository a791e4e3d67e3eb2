"""The values of the analysis as sentences, tables, figures and a page. Nothing is decided here.

`writing.py` puts a report together. To add
- the words for a finding, a verdict or a cause, open `findings.py`, `fix_findings.py` or `why.py`;
- a column of summary.csv, open `spreadsheet.py`;
- a column of the table of answers, open `analysis/answers.py` and `results/answers_table.py`;
- a column of another table, open its `*_table.py`, whose `Table` every output can show;
- a figure, open `figures/charts.py`, which chooses its runs and one of the drawings in `figures/plots.py`.
"""
