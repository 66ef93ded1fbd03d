"""The adapters of CoNLL-U, over spaCy's files."""

from collections.abc import Iterator

from l2s.formats import conllu, docbin
from l2s.formats.adapters import texts, treebanks
from l2s.formats.streams import StrPath


class DocBin(treebanks.Conllu):
    def sentences(self, path: StrPath, encoding: str | None) -> Iterator[conllu.Sentence]:
        return docbin.read(path)


class DocTags(DocBin, treebanks.ConlluTags):
    pass


class DocEntities(DocBin, treebanks.ConlluEntities):
    pass


class DocTrees(DocBin, treebanks.Trees):
    pass


class DocTaggedTrees(DocBin, treebanks.TaggedTrees):
    pass


class DocParagraphs(DocBin, texts.Paragraphs):
    pass
