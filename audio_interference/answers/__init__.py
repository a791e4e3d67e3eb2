"""The types of answer: how each is asked for, how its key is written, and how it is read from a response."""
