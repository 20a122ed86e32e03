"""Matrices to latent matrices."""
