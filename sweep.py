r"""Run a grid of models, tasks and audio conditions, then write the report.

Each setting gets a text-only baseline and a control for the noise floor. The same command resumes.

python sweep.py --preset demo
python sweep.py --models qwen25omni=Qwen/Qwen2.5-Omni-3B phi4mm --tasks gsm8k arc \
  --conditions silence noise:duration=10,dbfs=-20 filler --output_dir outputs
"""

from audio_interference.reporting.writing import Wishes, write_report
from audio_interference.storage.files import is_read_only
from audio_interference.study.flags import read_study
from audio_interference.study.forecast import forecast
from audio_interference.study.planning import planned
from audio_interference.study.refusals import note_outcome, noting_a_bad_command, noting_a_refusal
from audio_interference.study.running import run_study
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.messages import say


def sweep() -> None:
    with noting_a_bad_command():
        study = read_study(__doc__)
    with noting_a_refusal(study), planned(study) as plan:
        if study.dry_run:
            print(f"{plan.table()}\n\n{plan.describe()}", flush=True)
            for sentence in forecast(plan, study.output_dir):
                say(sentence)
            return
        run_study(study, plan)
        note_outcome(study, plan)
    if is_read_only(study.output_dir):
        say(f"{study.output_dir} is read-only, so its report stays as it is. report.py --output_dir writes a new one.")
    elif any((study.output_dir / cell.file).exists() for cell in plan.cells):
        wishes = Wishes(embed_clips=study.embed_clips, reference=study.reference)
        print(write_report(study.output_dir, wishes, is_brief=True))
    if failures := {name: each.failure for name, each in plan.models.items() if each.failure}:
        for name, problem in failures.items():
            say(f"{name}: {problem}")
        raise UserError(f"{', '.join(failures)} did not finish. Mend the cause above, and repeat the command")


if __name__ == "__main__":
    run_script(sweep)
