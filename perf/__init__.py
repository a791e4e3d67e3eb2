"""Benchmarks. Each compares two ways of doing one job within one run: python -m perf.NAME"""
