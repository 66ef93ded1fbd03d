"""Composed and decomposed accents give the same items and labels, and are written back as they were."""

import json
from unicodedata import normalize

import pytest

from l2s.formats import adapters
from l2s.formats.adapters import vw as vw_adapters
from l2s.formats.adapters.layout import Layout

CONLLU = "1\tcafé\t_\tÉ\tÈ\t_\t0\tracíne\t_\tNER=B-LOCALITÉ\n\n"
RECORD = {"tokens": ["é", "è"], "tags": ["U-É", "U-È"], "relations": [{"head": 0, "tail": 1, "type": "Né"}]}


@pytest.mark.parametrize(
    "kind, text",
    [
        (adapters.ConlluTags, CONLLU),
        (adapters.ConlluEntities, CONLLU),
        (adapters.Trees, CONLLU),
        (adapters.TaggedTrees, CONLLU),
        (adapters.ColumnEntities, "Orléans B-LOCALITÉ\n"),
        (adapters.Relations, "1\tÉ\t0\tO\tN\té\tO\tO\tO\n1\tÈ\t1\tO\tN\tè\tO\tO\tO\n\n0\t1\tNé\n\n"),
        (adapters.Relations, json.dumps([RECORD], ensure_ascii=False)),
        (vw_adapters.Sequences, "É |é café:2 à:thé\nÉ:0 È:1 | 한\n"),
    ],
)
def test_both_forms_read_alike(kind, text, tmp_path):
    adapter, found = kind(Layout()), []
    for form in ("NFC", "NFD"):
        (tmp_path / form).write_text(normalize(form, text))
        [sentence] = adapter.read(tmp_path / form, None)
        item = adapter.item(sentence)
        found.append(([each.hashed() for each in item] if adapter.ready_made else item, adapter.labels(sentence)))
        assert str(sentence) == normalize(form, text)
    assert found[0] == found[1]
