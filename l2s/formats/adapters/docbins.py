"""The adapters of CoNLL-U, over spaCy's files."""

from collections.abc import Iterator

from l2s.formats import conllu, docbin
from l2s.formats.adapters import texts, treebanks
from l2s.formats.streams import StrPath


class DocTags(treebanks.ConlluTags):
    reader = staticmethod(docbin.read)


class DocEntities(treebanks.ConlluEntities):
    reader = staticmethod(docbin.read)

    def read(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        self.shown["misc_key"] = "NER"  # so no sample of its text is needed to find the key
        return self.read_input(path, encoding)


class DocTrees(treebanks.Trees):
    reader = staticmethod(docbin.read)


class DocTaggedTrees(treebanks.TaggedTrees):
    reader = staticmethod(docbin.read)


class DocParagraphs(texts.Paragraphs):
    reader = staticmethod(docbin.read)
