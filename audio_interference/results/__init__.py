"""The result file, where inference ends and scoring starts, and the files beside it."""
