"""Sound itself: its limits, its file formats, and folders of clips."""
