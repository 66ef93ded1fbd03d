"""Between one format's sentences and one task's items, labels and outputs."""

from l2s.formats.adapters.base import Adapter, as_tags
from l2s.formats.adapters.relations import Relations
from l2s.formats.adapters.tables import ColumnEntities, ColumnTags, TextColumns
from l2s.formats.adapters.treebanks import ConlluEntities, ConlluTags, TaggedTrees, TextTags, TextTrees, Trees

__all__ = [
    "Adapter",
    "ColumnEntities",
    "ColumnTags",
    "ConlluEntities",
    "ConlluTags",
    "Relations",
    "TaggedTrees",
    "TextColumns",
    "TextTags",
    "TextTrees",
    "Trees",
    "as_tags",
]
