"""spaCy's `Example`s, to learn from and to be scored on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from l2s._util.extras import needing
from l2s.errors import L2SError
from l2s.integrations.spacy.batch import Batch
from l2s.integrations.spacy.fields import Fields
from l2s.structures.trees import BLANK

with needing("spacy"):
    from spacy.scorer import Scorer, get_ner_prf
    from spacy.tokens import Token


def labelled(examples: Sequence[Any], reads: Fields, sets: Fields) -> tuple[list[Any], list[Any]]:
    """The sentences of the references that have any labels for the first of `sets`, and those labels."""
    X, y = [], []
    for doc in (example.reference for example in examples):
        batch = Batch([doc], reads, sets)
        tokens = [doc[place] for place in batch.words.tolist()]
        for words, (start, end) in zip(batch.sentences(), pairwise(batch.bounds), strict=True):
            if any(labels := _labels(tokens[start:end], sets[0])):
                X.append(words)
                y.append(labels)
    return X, y


def scores(examples: Sequence[Any], sets: Fields) -> dict[str, Any]:
    """Under the names that spaCy's own components give them."""
    found: dict[str, Any] = {}
    for field in filter(None, sets):
        if field == "ents":
            found |= get_ner_prf(examples)
        elif field == "tree":
            found |= Scorer.score_deps(examples, "dep", getter=_relation, ignore_labels=("p", "punct"))
        else:
            found |= Scorer.score_token_attr(examples, field)
    return found


def _relation(token: Token, name: str) -> str:
    return token.dep_.lower()


def _labels(tokens: list[Token], field: str | None) -> list[Any]:
    if field == "ents":
        return [_entity_tag(each) for each in tokens]
    if field in ("pos", "tag"):
        return [getattr(each, f"{field}_") or None for each in tokens]
    if field != "tree":
        raise L2SError('to learn from examples, "sets" must begin with what the task predicts')
    if not all(each.has_head() and each.has_dep() for each in tokens):
        return []
    numbers = {each.i: number for number, each in enumerate(tokens, 1)}
    heads = [next((numbers[above.i] for above in each.ancestors if above.i in numbers), 0) for each in tokens]
    return [(head, each.dep_, each.pos_ or BLANK, each.tag_ or BLANK) for head, each in zip(heads, tokens, strict=True)]


def _entity_tag(token: Token) -> str | None:
    return f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ else "O" if token.ent_iob_ else None
