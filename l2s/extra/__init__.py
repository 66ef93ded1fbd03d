"""Features that a model adds to its task's: lexicons, word vectors, columns and templates."""

from l2s.extra.enrichment import Enrichment, ExtraFeatures

__all__ = ["Enrichment", "ExtraFeatures"]
