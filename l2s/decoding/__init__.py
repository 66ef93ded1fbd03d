"""Decoders: ways to run a trained task."""

from l2s.decoding.decoder import BeamSearch, Decoder, ExactSearch

__all__ = ["BeamSearch", "Decoder", "ExactSearch"]
