"""Stacked reconstruction ICA with a domain-aligning autoencoder."""
