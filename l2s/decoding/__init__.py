"""Decoders: ways to run a trained task."""
