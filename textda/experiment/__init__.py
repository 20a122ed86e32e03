"""Experiments: plan them, run them with a cache, score the predictions, and test the differences."""
