"""The text classifier, the table of methods, and model files."""
