"""Pretrained sentence encoders, and the cache of their vectors."""
