"""Benchmark corpora: their catalogue, their downloads, and their division into tasks."""
