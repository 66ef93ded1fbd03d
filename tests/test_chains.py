"""The scores of coreference against scorch, and its files against udapi."""

import gzip
import random
import re

import pytest
from scorch import scores as scorch
from udapi.core.document import Document as Udapi

import l2s
from l2s.formats import conll2012, corefud
from l2s.metrics import chain_scores
from l2s.structures.chains import Mention, chains_of, crossings

JUDGES = {"muc": scorch.muc, "b_cubed": scorch.b_cubed, "ceaf_e": scorch.ceaf_e}


def random_mentions(rng):
    return [(start, start + 1, rng.randrange(7)) for start in rng.sample(range(22), rng.randint(14, 20))]


@pytest.mark.parametrize("seed", range(40))
def test_the_scores_are_scorchs(seed):
    rng = random.Random(seed)
    sides = [[random_mentions(rng) for _ in range(1 + seed % 3)] for _ in "ab"]
    scores = chain_scores(*sides)
    for table, mean, least in ("without_singletons", "conll_f1", 2), ("with_singletons", "conll_f1_with_singletons", 1):
        key, response = (
            [{(n, each[0]) for each in chain} for n, found in enumerate(side) for chain in chains_of(found)]
            for side in sides
        )
        key, response = ([chain for chain in side if len(chain) >= least] for side in (key, response))
        judged = {name: judge(key, response) for name, judge in JUDGES.items()}
        for name, expected in judged.items():
            assert [scores[table][name][each] for each in ("recall", "precision", "f1")] == pytest.approx(expected)
        assert scores[mean] == pytest.approx(sum(each[2] for each in judged.values()) / 3)


def test_types_titles_and_mentions_are_scored_by_span():
    gold = [(0, 1, "a", "person", "Ann"), (2, 3, "a", "person", "Ann"), (4, 5, "b", "place")]
    scores = chain_scores([gold], [[(0, 1, 0, "person", "Ann"), (2, 3, 0, "place")]])
    assert [scores[each] for each in ("mention_f1", "type_f1", "title_f1")] == pytest.approx([0.8, 0.4, 2 / 3])
    assert chain_scores([[]], [[]])["conll_f1"] == 0
    with pytest.raises(l2s.L2SError, match="item 0"):
        chain_scores([[(0, 1)]], [[]])


def treebank(*rows):
    lines = [f"{number}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n" for number, word, misc in rows]
    return "# newdoc\n# global.Entity = eid-etype-head-other\n# sent_id = 1\n" + "".join(lines) + "\n"


AWKWARD = treebank(
    ("1-2", "Ann's", "_"),
    (1, "Ann", "Entity=(e1-thing-3(e2-person-1)"),
    (2, "'s", "_"),
    (3, "cat", "Bridge=e2<e1|Entity=e1)|SpaceAfter=No"),
    ("3.1", "she", "Entity=(e2-person-1)"),
    (4, "a", "Entity=(e3[1/2]-big%2Dplace-1"),
    (5, "town", "Entity=e3[1/2])"),
    (6, "left", "_"),
    (7, "there", "Entity=(e3[2/2]-big%2Dplace-1)"),
)


def read(tmp_path, text, reader=corefud):
    (tmp_path / "file").write_text(text)
    return list(reader.read(tmp_path / "file"))


def judged(text):
    """Each entity as the set of its mentions, and each of those as its first word and the one after its last."""
    document = Udapi()
    document.from_conllu_string(text)
    places = {node: place for place, node in enumerate(document.nodes)}
    spans = [
        [[places[word] for word in mention.words if word in places] for mention in entity.mentions]
        for entity in document.coref_entities
    ]
    return {frozenset((min(each), max(each) + 1) for each in chain if each) for chain in spans}


def entities(mentions):
    return {frozenset(each[:2] for each in chain if each[0] < each[1]) for chain in chains_of(mentions)}


def test_nested_empty_and_discontinuous_mentions(tmp_path):
    [document] = read(tmp_path, AWKWARD)
    expected = [(0, 3, "e1", "thing"), (0, 1, "e2", "person"), (3, 3, "e2", "person"), (3, 7, "e3", "big-place")]
    assert [each[:4] for each in document.mentions] == expected and entities(expected) == judged(AWKWARD)
    document.fill(document.mentions)
    assert str(document) == AWKWARD
    document.fill([each._replace(entity=place % 2) for place, each in enumerate(document.mentions)])
    [again] = read(tmp_path, text := str(document))
    assert [each[:2] + each[3:4] for each in again.mentions] == [each[:2] + each[3:] for each in expected]
    assert [each.entity for each in again.mentions] == ["d1.e1", "d1.e2"] * 2
    assert "[2/2]" in text and "Bridge" not in text and "SpaceAfter=No" in text


@pytest.mark.parametrize("seed", range(60))
def test_what_is_written_is_read(seed, tmp_path):
    rng = random.Random(seed)
    spans = {(start, rng.randint(start + 1, 8)) for start in rng.choices(range(8), k=7)}
    mentions = [Mention(*span, rng.randrange(4), "x") for span in sorted(spans)]
    [ours] = read(tmp_path, treebank(*[(i, "w", "_") for i in range(1, 9)]))
    rows = "".join(f"doc 0 {i} w NN -\n" for i in range(8))
    [theirs] = read(tmp_path, f"#begin document (doc); part 000\n{rows}\n#end document\n", conll2012)
    for document, reader in (ours, corefud), (theirs, conll2012):
        if any(map(crossings, chains_of(mentions))):
            with pytest.raises(l2s.FormatError, match="cross"):
                document.fill(mentions)
        else:
            document.fill(mentions)
            assert entities(read(tmp_path, str(document), reader)[0].mentions) == entities(mentions)
            assert reader is conll2012 or judged(str(document)) == entities(mentions)


def test_a_real_corpus(data):
    text = gzip.decompress((path := data / "gum-coref/dev.conllu.gz").read_bytes()).decode()
    documents = list(corefud.read(path))
    assert "".join(map(str, documents)) == text and sum(len(each.mentions) for each in documents) == 5757
    for document in documents[:4]:
        assert entities(document.mentions) == judged(str(document))


def test_conll2012(tmp_path):
    rows = "a 0 0 Ann NNP * (3|(4)\na 0 1 Lee NNP * 3)\n\na 0 0 #1 CD * (3)\n"
    part = f"#begin document (a); part 000\n{rows}\n#end document\n"
    first, second = read(tmp_path, part * 2, conll2012)
    assert first.mentions == second.mentions == [Mention(0, 2, "3"), Mention(0, 1, "4"), Mention(2, 3, "3")]
    assert first.discourse()[:2] == ([("Ann", "NNP"), ("Lee", "NNP"), ("#1", "CD")], [0, 2]) and str(first) == part


@pytest.mark.parametrize(
    "misc, message", [("(e1-x", "never closes"), ("e1)", "is not open"), ("e1", "not made of brackets")]
)
def test_bad_brackets_are_refused_with_their_line(misc, message, tmp_path):
    with pytest.raises(l2s.FormatError, match=re.escape("file:5: ") + f".*{message}"):
        read(tmp_path, treebank((1, "a", "_"), (2, "b", f"Entity={misc}")))
