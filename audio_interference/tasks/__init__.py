"""Where questions come from: a task names a source, and its rows become questions."""
