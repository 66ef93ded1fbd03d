"""The names of sklearn-crfsuite, for code that is moving over."""

from l2s.integrations.crfsuite import metrics, scorers
from l2s.integrations.sklearn.tagger import CRF

__all__ = ["CRF", "metrics", "scorers"]
