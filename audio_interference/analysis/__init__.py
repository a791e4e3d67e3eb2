"""All that is decided about a folder of results, as frozen values. The report and the gate only read them.

`folder_analysis.py` lists the values. To add
- an interval or a test, open `scoring/statistics.py`, or `comparing/per_question.py` if it needs each question's value;
- a statistic of a run against its baseline, open `comparing/comparison.py`, and name it in `ScoredRun.estimates`;
- a statistic of one run against another, open `contrasts.py`, and name the family of a test in `evidence.py`;
- a mean over conditions and tasks, open `aggregates.py`;
- a finding, a verdict on a fix or a cause of flips, open `findings.py`, `fix_verdicts.py` or `causes.py`.
"""
