"""Where questions come from: `--task_id` names a source, and its rows become questions."""
