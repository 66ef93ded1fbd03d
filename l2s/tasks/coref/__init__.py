"""Coreference: the mentions of a document, their chains, their types and their titles."""
