"""Texts become tokens, tokens become terms, and terms become TF-IDF rows."""
