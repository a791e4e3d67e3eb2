"""The audio that comes with a question: decoding it, and choosing or making it."""
