"""An l2s model as the spaCy component "l2s". docs/spacy.md describes it."""

from l2s.integrations.spacy.component import Component
from l2s.integrations.spacy.factories import make_component

__all__ = ["Component", "make_component"]
