import math
import random
import warnings
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval import scheme as strict

import l2s
from l2s.formats import columns
from l2s.structures.spans import SCHEMES, spans, tags_of

NAMES = {"PER": [["Ann"], ["Bo", "van", "Dam"]], "creative-work": [["Jaws"], ["Moby", "Dick"]]}


def corpus(scheme, count=60, typed=True):
    rng, X, y = random.Random(0), [], []
    for _ in range(count):
        words, entities = [], []
        for kind in rng.choices([None, *NAMES], k=4):
            name = rng.choice(NAMES[kind]) if kind else [rng.choice(["saw", "and"])]
            entities += [(len(words), len(words) + len(name), kind * typed)] if kind else []
            words += name
        X.append(words)
        y.append(tags_of(entities, len(words), scheme))
    return X, y


def tag_lists(prefixes, length=None):
    tag = st.sampled_from(["O"] + [f"{prefix}-{kind}" for prefix in prefixes for kind in NAMES])
    return st.lists(tag, min_size=length or 1, max_size=length or 7)


@given(st.sampled_from(["BI", "BIES"]).flatmap(lambda p: st.lists(st.tuples(*[tag_lists(p, 6)] * 2), min_size=1)))
def test_scores_equal_seqeval_even_on_invalid_tags(pairs):
    gold, predicted = map(list, zip(*pairs, strict=True))
    scores = l2s.metrics.span_scores(gold, predicted)
    with warnings.catch_warnings(action="ignore"):
        assert scores["f1"] == pytest.approx(seqeval.f1_score(gold, predicted))
        report = seqeval.classification_report(gold, predicted, output_dict=True) if scores["labels"] else {}
    for label, row in scores["labels"].items():
        assert list(row.values()) == pytest.approx(list(report[label].values()))


@given(tag_lists("BI"), st.sampled_from(list(SCHEMES)))
def test_every_scheme_writes_what_seqeval_reads(tags, scheme):
    written = tags_of(spans(tags), len(tags), scheme)
    assert spans(written) == spans(tags)
    if scheme not in ("IOB1", "IOE1"):  # seqeval drops some of their valid entities
        # It knows the schemes with M, W or a lone B only under other letters.
        name, letters = {"BIOES": ("IOBES", ""), "BMES": ("IOBES", "MI"), "BMEWO": ("IOBES", "MIWS")}.get(
            scheme, ("IOB2", "MIEI") if scheme in ("BIEO", "BMEO") else (scheme, "")
        )
        written = [tag[0].translate(str.maketrans(letters[::2], letters[1::2])) + tag[1:] for tag in written]
        [found] = strict.Entities([written], getattr(strict, name)).entities
        assert [(each.start, each.end, each.tag) for each in found] == spans(tags)


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_it_writes_the_scheme_that_it_was_given(scheme, typed, tmp_path):
    X, y = corpus(scheme, typed=typed)
    l2s.Model(l2s.tasks.ner).fit(X, y).save(tmp_path / "model")
    model = l2s.load(tmp_path / "model")
    assert (model.setup["scheme"], model.predict([*X, []])) == (scheme, [*y, []])
    noise = [random.Random(seed).sample([word for words in X for word in words], 9) for seed in range(50)]
    assert all(tags == tags_of(spans(tags), 9, scheme) for tags in model.predict(noise))


class Follower:
    """Takes random actions for some steps and the oracle's from then on, and adds up what `costs` promised."""

    def __init__(self, setup, rng, steps):
        self.setup, self.rng, self.steps, self.promised, self.declared = setup, rng, steps, 0, 0

    def predict(self, features, oracle, allowed, costs):
        self.steps -= 1
        action = self.rng.choice(allowed) if self.steps >= 0 else oracle
        assert costs[oracle] == min(costs.values()) == 0
        self.promised += costs[action]
        return action

    def loss(self, value):
        self.declared += value


@given(tag_lists("BI"), st.randoms(use_true_random=False), st.integers(0, 7))
def test_costs_are_exact_and_the_loss_counts_entities(gold, rng, steps):
    task = l2s.tasks.ner
    search = Follower(task.setup(*corpus("IOB2")), rng, steps)
    found, wanted = set(spans(task(search, task.prepare(["w"] * len(gold), gold, search.setup)))), set(spans(gold))
    loss = len(wanted - found) + search.setup["false_alarm"] * len(found - wanted)
    assert search.promised == search.declared >= loss - 1e-9
    if not any(a[0] != b[0] and a[2] == b[2] and max(a[0], b[0]) + 1 < min(a[1], b[1]) for a in found for b in wanted):
        assert search.declared == pytest.approx(loss)


def test_its_promise_holds_under_rollouts():
    X, y = corpus("IOB2", 20)
    assert l2s.Model(l2s.tasks.ner, "lols", epochs=10).fit(X, y).evaluate(X, y)["f1"] == 1


def test_other_tags_are_refused():
    with pytest.raises(l2s.L2SError, match="item 1: 'NOUN' is not an entity tag"):
        l2s.Model(l2s.tasks.ner).fit([["a"], ["b"]], [["O"], ["NOUN"]])


@pytest.mark.parametrize("name, encoding, least", [("conll2002-es", "latin-1", 0.76), ("wnut17", None, 0.3)])
def test_real_corpora(data, name, encoding, least):
    train, dev = (list(columns.read(data / name / f"{split}.conll.gz", encoding)) for split in ("train", "dev"))
    model = l2s.Model(l2s.tasks.ner).fit([each.words for each in train], [each.labels() for each in train])
    assert model.evaluate([each.words for each in dev], [each.labels() for each in dev])["f1"] > least


@pytest.mark.parametrize("algorithm", [None, "crf"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_marginals_and_actions_are_in_the_datas_scheme(scheme, algorithm):
    X, y = corpus(scheme)
    model, words = l2s.Model(l2s.tasks.ner, algorithm, epochs=1).fit(X[:20], y[:20]), ["Moby", "Ann", "new", "Dam"]
    paths = model.nbest(words, 10_000, beam="exact")
    total, expected = sum(math.exp(score) for _, score in paths), [Counter() for _ in words]
    for tags, score in paths:
        for step, tag in zip(expected, tags, strict=True):
            step[tag] += math.exp(score) / total
    found = [{tag: chance for tag, chance in step.items() if chance > 1e-9} for step in model.marginals(words)]
    assert found == [pytest.approx({k: v for k, v in step.items() if v > 1e-9}, abs=1e-6) for step in expected]
    assert set(model.actions()) == {tag for step in expected for tag in step}


def test_the_price_of_a_false_alarm_follows_held_out_accuracy_and_not_recurrence():
    rng = random.Random(0)

    def unseen_names(cue_is_sure):
        X = [[rng.choice(["mr", "the"]), "".join(rng.choices("abcdefgh", k=7))] for _ in range(600)]
        return X, [["O", "B-PER" if (cue == "mr" if cue_is_sure else rng.random() < 0.2) else "O"] for cue, _ in X]

    easy, hard = (l2s.Model(l2s.tasks.ner).fit(*unseen_names(each)).setup["false_alarm"] for each in (True, False))
    assert easy > 0.8 and hard < 0.2


@pytest.mark.parametrize("name", ["pos", "ner"])
def test_extra_columns_are_features(name, tmp_path):
    X, y = [[("x", "-", "town")], [("x", "-", "-")]] * 9, [["B-LOC"], ["O"]] * 9
    l2s.Model(l2s.tasks.BUNDLED[name]).fit(X, y).save(tmp_path / "model")
    model = l2s.load(tmp_path / "model")
    assert model.predict(X) == y
    with pytest.raises(l2s.L2SError, match="bare word, but the model was trained on tuples"):
        model.predict([["x"]])
    with pytest.raises(l2s.L2SError, match="3 extra columns, but the model was trained on 2"):
        model.partial_fit([[("x", "-", "-", "-")]], [["O"]])


def test_a_prepare_of_ones_own_may_read_the_columns_itself():
    def prepare(tokens, tags, setup):
        examples = l2s.tasks.ner.prepare([word for word, _ in tokens], tags, setup)
        return [l2s.Example([each, {"n": n}], each.label) for each, (_, n) in zip(examples, tokens, strict=True)]

    X, y = [[("x", 0.5)], [("x", -0.5)]] * 20, [["B-LOC"], ["O"]] * 20
    assert l2s.Model(replace(l2s.tasks.ner, prepare=prepare)).fit(X, y).predict(X) == y


def test_the_taggers_templates_can_be_extended():
    task = replace(l2s.tasks.pos, prepare=l2s.tasks.pos.prepare.extend("lower[-4]"))
    X, y = [["a", *"----"], ["b", *"----"]] * 20, [[*"OOOOA"], [*"OOOOB"]] * 20
    assert l2s.Model(task).fit(X, y).predict(X) == y


def test_a_narrow_beam_does_no_worse_than_greedy_search(data):
    train, dev = (list(columns.read(data / f"conll2002-es/{split}.conll.gz", "latin-1")) for split in ("train", "dev"))
    (X, y), dev = (([each.words for each in part], [each.labels() for each in part]) for part in (train[:3000], dev))
    greedy, beam = (l2s.Model(l2s.tasks.ner, beam=width).fit(X, y).evaluate(*dev)["f1"] for width in (None, 4))
    assert beam > greedy - 0.005
