"""Measure how irrelevant audio changes a model's answers to text questions."""

__version__ = "0.1.0"
