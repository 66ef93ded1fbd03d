"""Raw text: its sentences and tokens, and what a model finds in them, with offsets."""

from l2s.prose.document import Document, Entity, Sentence, Token

__all__ = ["Document", "Entity", "Sentence", "Token"]
