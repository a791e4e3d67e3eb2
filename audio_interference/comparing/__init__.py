"""A run against its baseline and control: which may be compared, which rows pair, and what changed."""
