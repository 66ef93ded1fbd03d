"""Entity tags in each notation, and tags that are unknown."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from test_entities import Follower, corpus, tag_lists

import l2s
from l2s.formats import columns
from l2s.metrics import span_scores
from l2s.structures.spans import spans

WORDS = ["Bo", "van", "Dam", "saw", "Jaws"]
WRITTEN = [
    "B-PER M-PER E-PER O S-WORK",
    "B-PER M-PER E-PER O W-WORK",
    "B-PER M-PER E-PER O B-WORK",
    "I-PER I-PER E-PER O E-WORK",
    "PER PER PER O WORK",
    "B_PER I_PER I_PER O B_WORK",
    "PER-B PER-I PER-I O WORK-B",
    "PER_B PER_M PER_E O WORK_S",
]


@pytest.mark.parametrize("beam", [None, "exact"])
@pytest.mark.parametrize("tags", [each.split() for each in WRITTEN], ids=WRITTEN)
def test_tags_come_back_as_they_were_written(tags, beam, tmp_path):
    l2s.Model(l2s.tasks.ner, beam=beam).fit([WORDS] * 9, [tags] * 9).save(tmp_path / "model")
    model = l2s.load(tmp_path / "model")
    assert model.predict([WORDS]) == [tags]
    assert spans(tags) == [(0, 3, "PER"), (4, 5, "WORK")]
    assert [max(step, key=step.get) for step in model.marginals(WORDS)] == tags
    assert model.evaluate([WORDS], [tags])["f1"] == 1


@given(st.lists(st.tuples(*[tag_lists("BI", 6)] * 2), min_size=1))
def test_suffixes_score_as_in_seqeval(pairs):
    gold, predicted = (
        [[f"{tag[2:]}-{tag[0]}".lstrip("-") for tag in tags] for tags in side] for side in zip(*pairs, strict=True)
    )
    assert span_scores(gold, predicted)["f1"] == pytest.approx(
        seqeval.f1_score(gold, predicted, suffix=True, zero_division=0)
    )


@pytest.mark.parametrize(
    "tags, message",
    [
        ("NNP NNP NNP VBD O", "'NNP' is not an entity tag"),
        ("NE NE NE VVFIN NE", "too few tags are O"),
        ("B-PER IPER I-PER O B-X", "'IPER' is not an entity tag like the others"),
        ("B-PER I-PER I-PER 0 O", "'0' is not"),
        ("b-per i-per i-per O O", "'b-per' is not"),
        ("BPER IPER IPER O O", "'BPER' is not"),
        ("B-PER I_PER I-PER O O", "'I_PER' is not"),
        ("B-PER I-PER I-PER - B-X", "no tag is O"),
    ],
)
def test_other_tags_do_not_pass_for_bare_types(tags, message):
    with pytest.raises(l2s.L2SError, match=f"item 0: .*{message}"):
        l2s.Model(l2s.tasks.ner).fit([WORDS], [tags.split()])


def test_other_tags_are_neither_scored_nor_learned_later():
    model = l2s.Model(l2s.tasks.ner).fit(*corpus("IOB2"))
    for use in (model.evaluate, model.partial_fit):
        with pytest.raises(l2s.L2SError, match="'NE' is not an entity tag"):
            use([WORDS], [["NE", "NE", "NE", "VVFIN", "NE"]])


@pytest.mark.parametrize(
    "gold, predicted, precision, recall",
    [
        ("B-X O - O", "B-X O B-Y O", 1, 1),
        ("B-X O - O B-X", "B-X B-Y I-Y O O", 1, 0.5),
        ("B-X O B-X - I-X", "B-X O B-X I-X I-X", 1, 1),
        ("B-X O B-X -", "B-X O B-Y I-Y", 1, 0.5),
        ("S-X O S-X -", "S-X O B-X E-X", 1, 0.5),
        ("B-X O - B-X", "B-X O B-X I-X", 1, 0.5),
        ("B-X O - I-X", "B-X O B-X I-X", 1, 1),
        ("B-X O - O", "B-X B-X O O", 0.5, 1),
    ],
)
@pytest.mark.parametrize("unknown", [None, "-"])
def test_predictions_over_unknown_tags_do_not_count(gold, predicted, precision, recall, unknown):
    scores = span_scores([[unknown if tag == "-" else tag for tag in gold.split()]], [predicted.split()])
    assert (scores["precision"], scores["recall"]) == (precision, recall)


def hidden(y, mark, share=0.3):
    rng = random.Random(0)
    return [[mark if rng.random() < share else tag for tag in tags] for tags in y]


class Indifferent(Follower):
    def predict(self, features, oracle, allowed, costs=None):
        return self.rng.choice(allowed) if oracle is None else super().predict(features, oracle, allowed, costs)


@given(tag_lists("BI"), st.randoms(use_true_random=False))
def test_whatever_stands_at_an_unknown_tag_loses_nothing(gold, rng):
    task, gold = l2s.tasks.ner, [None if rng.random() < 0.4 else tag for tag in gold]
    search = Indifferent(task.setup(*corpus("IOB2", 10)), rng, 0)
    examples = task.prepare(["w"] * len(gold), gold, search.setup)
    task(search, examples)
    assert [example.label is None for example in examples] == [tag is None for tag in gold]
    assert search.declared == 0


@pytest.mark.parametrize("options", [{}, {"beam": 4}, {"beam": "exact"}, {"algorithm": "dagger"}])
@pytest.mark.parametrize("scheme, mark", [("IOB2", None), ("IOB1", "-"), ("BMES", "-")])
def test_partly_annotated_text_trains(scheme, mark, options):
    X, y = corpus(scheme, 300)
    model = l2s.Model(l2s.tasks.ner, **options).fit(X, hidden(y, mark))
    assert model.predict(X) == y
    assert [model.evaluate(X, hidden(y, mark))[name] for name in ("loss", "f1")] == [0, 1]


def test_a_dash_is_a_part_of_speech():
    X, y = [["a", "-"]] * 9, [["X", "-"]] * 9
    assert l2s.Model(l2s.tasks.pos).fit(X, y).predict(X) == y


def test_unknown_tags_do_better_than_o_on_a_real_corpus(data):
    train, dev = (list(columns.read(data / f"conll2002-es/{split}.conll.gz", "latin-1")) for split in ("train", "dev"))
    X, y = [each.words for each in train], [each.labels() for each in train]
    models = (l2s.Model(l2s.tasks.ner).fit(X, hidden(y, mark)) for mark in (None, "O"))
    gold = [each.labels() for each in dev]
    unknown, outside = (seqeval.f1_score(gold, model.predict([each.words for each in dev])) for model in models)
    assert unknown > max(0.75, outside + 0.1)
