"""What comes with a question: a clip, a sentence in its place, or nothing."""
