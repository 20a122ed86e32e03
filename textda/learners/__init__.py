"""Classifiers and regressors for the rows of a source and a target domain."""
