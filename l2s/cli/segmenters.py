"""The segmenter that a model gains from a treebank's raw text."""

from typing import Any

from l2s import tasks
from l2s.data import unzipped
from l2s.formats import conllu, corefud, raw_text
from l2s.model import Model

MOST_TOKENS = 300_000  # to learn from, so that a larger treebank takes no more time or memory


class RawText:
    """Keeps the first sentences that pass by, since a pipe can be read only once."""

    def __init__(self, is_wanted: bool) -> None:
        self._spellings: list[raw_text.Spelling] = []
        self._room = MOST_TOKENS * is_wanted

    def keep(self, sentence: Any) -> None:
        if isinstance(sentence, corefud.Document):
            for each in sentence.treebank:
                self.keep(each)
        elif isinstance(sentence, conllu.Sentence) and self._room > 0:
            self._spellings.append(raw_text.spelling(sentence))
            self._room -= len(sentence.words)

    def segmenter(self, seed: int) -> Model | None:
        """None if the sentences' text was tokenised already."""
        X, y = unzipped(raw_text.paragraphs(self._spellings))
        return Model(tasks.segment, seed=seed, progress=False).fit(X, y) if raw_text.is_raw(y) else None
