"""Transformers that map the rows of both domains into a common space."""
