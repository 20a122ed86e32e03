"""Matrices to labels."""
