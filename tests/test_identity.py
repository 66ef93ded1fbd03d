"""A model opens with the task that it was trained with, and a checkpoint with its own data."""

import pickle
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
import toys
from toys import sentences, tag, tagging

import l2s

X = [["Marlowe", "visited", "Zanzibar", "in", "1887"], ["Nobody", "believed", "him"]] * 10
Y = [["N", "V", "N", "P", "N"], ["N", "V", "N"]] * 10


def tagger(features, word=lambda token: token):
    def tag(search, item):
        words, gold = [word(token) for token in item[0]], item[1]
        return [search.predict(features(words, i), gold and gold[i]) for i in range(len(words))]

    return l2s.task(tag, prepare=lambda x, y: (x, y))


def original(words, i):
    return {"w": words[i].lower(), "end": words[i][-3:], "before": words[i - 1], "length": len(words[i])}


def edited(**changes):
    return lambda words, i: {
        name: value
        for name, value in (original(words, i) | {k: f(words, i) for k, f in changes.items()}).items()
        if value
    }


CHANGED = {
    "renamed": lambda words, i: {name.upper(): value for name, value in original(words, i).items()},
    "case kept": edited(w=lambda words, i: words[i]),
    "shorter suffix": edited(end=lambda words, i: words[i][-2:]),
    "other neighbour": edited(before=lambda words, i: words[i - 2]),
    "rescaled": edited(length=lambda words, i: len(words[i]) / 10),
    "removed": edited(end=lambda words, i: None),
}
HARMLESS = {
    "reordered": lambda words, i: dict(reversed(original(words, i).items())),
    "lazy": lambda words, i: lambda: l2s.Example(original(words, i)),
    "one more": edited(start=lambda words, i: words[i][:2]),
}


class Pair(NamedTuple):
    text: str
    place: int


@dataclass
class Token:
    text: str


FORMS = {
    "words": (lambda word: word, lambda token: token),
    "dicts": (lambda word: {"text": word, "id": 1}, lambda token: token["text"]),
    "named tuples": (lambda word: Pair(word, 3), lambda token: token.text),
    "objects": (Token, lambda token: token.text),
}


@pytest.fixture(params=FORMS)
def saved(request, tmp_path):
    wrap, word = FORMS[request.param]
    items = [list(map(wrap, words)) for words in X]
    l2s.Model(tagger(original, word), "dagger").fit(items, Y).save(tmp_path / "model")
    return tmp_path / "model", word, items


@pytest.mark.parametrize("edit", CHANGED)
def test_changed_features_are_refused(saved, edit):
    path, word, _ = saved
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(path, tagger(CHANGED[edit], word))


@pytest.mark.parametrize("edit", HARMLESS)
def test_harmless_edits_are_not(saved, edit):
    path, word, items = saved
    assert l2s.load(path, tagger(HARMLESS[edit], word)).predict(items) == Y


def test_the_file_holds_no_training_text(saved):
    assert not [word for word in X[0] + X[1] if len(word) > 3 and word.encode() in saved[0].read_bytes()]


def test_nor_the_words_of_a_bag(tmp_path):
    l2s.Model(toys.classify).fit([({"Zanzibar": 2, "Marlowe": 1}, "a"), ({"believed": 1}, "b")]).save(tmp_path / "m")
    assert b"Zanzibar" not in (tmp_path / "m").read_bytes()


def test_a_model_that_is_saved_again_still_knows_its_features(tmp_path):
    l2s.Model(tagger(original), "dagger").partial_fit(X, Y).save(tmp_path / "model")
    l2s.load(tmp_path / "model", tagger(original)).save(tmp_path / "model")
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(tmp_path / "model", tagger(CHANGED["renamed"]))


def test_a_pickle_of_a_task_that_has_changed_since(monkeypatch):
    stored = pickle.dumps(l2s.Model(toys.classify).fit([(["a"], 0), (["b"], 1)]))
    changed = replace(toys.classify, prepare=lambda x, y: ([name + "!" for name in x[0]], x[1]))
    monkeypatch.setattr(toys, "classify", changed)
    with pytest.raises(l2s.ModelFileError, match="other features"):
        pickle.loads(stored)


def test_scaled_arrays_and_candidates(tmp_path):
    def ranker(scale, order):
        def best(search, item):
            return search.choose([row * scale for row in item[0]][::order], item[1])

        return l2s.task(best)

    rows = np.random.default_rng(0).normal(size=(20, 3, 4))
    l2s.Model(ranker(1, 1), "dagger").fit([(each, int(each[:, 0].argmax())) for each in rows]).save(tmp_path / "m")
    assert len(l2s.load(tmp_path / "m", ranker(1, -1)).predict([(rows[0], None)])) == 1
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(tmp_path / "m", ranker(2, 1))


def test_a_task_that_knows_only_the_words_of_its_setup(tmp_path):
    def closed(name):
        def tag(search, item):
            return [search.predict([f"{name}{search.setup['ids'][word]}"], gold) for word, gold in item]

        ids = {word: number for number, word in enumerate(X[0] + X[1])}
        return l2s.task(tag, prepare=lambda x, y: list(zip(x, y or x, strict=True)), setup=lambda X, y: {"ids": ids})

    l2s.Model(closed("w"), "dagger").fit(X, Y).save(tmp_path / "m")
    assert l2s.load(tmp_path / "m", closed("w")).predict(X) == Y
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(tmp_path / "m", closed("v"))


def test_a_changed_copy_of_a_bundled_task(tmp_path):
    ner, path = l2s.tasks.ner, tmp_path / "model"
    mine = replace(ner, prepare=lambda words, tags, setup: ner.prepare([w[::-1] for w in words], tags, setup))
    y = [["B-PER", "O", "B-LOC", "O", "O"], ["O"] * 3] * 10
    l2s.Model(mine).fit(X, y).save(path)
    assert l2s.load(path, mine).predict(X) == y
    with pytest.raises(l2s.ModelFileError, match="name that task"):
        l2s.load(path)
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(path, ner)
    l2s.Model(replace(ner, history=2, defaults={"epochs": 3})).fit(X, y).save(path)
    assert l2s.load(path).predict(X) == y
    with pytest.raises(l2s.ModelFileError, match="other features"):
        l2s.load(path, replace(mine, history=2))


def fit_inner(task, X, y):
    return l2s.Model(task, "dagger").fit(X, y)


def through_a_closure():
    inner = l2s.task(tagging, prepare=l2s.features.words)
    return lambda X, y: fit_inner(inner, X, y)


@pytest.mark.parametrize(
    "setup", [through_a_closure(), partial(fit_inner, tag), lambda X, y: {"first": fit_inner(toys.tag, X, y)}]
)
def test_an_inner_models_task_is_found(setup, tmp_path):
    outer = l2s.task(tagging, prepare=l2s.features.words, setup=setup)
    l2s.Model(outer).fit(X, Y).save(tmp_path / "model")
    inner = l2s.load(tmp_path / "model", outer).setup
    assert (inner["first"] if isinstance(inner, dict) else inner).predict(X) == Y


@pytest.mark.parametrize("history", [0, 1, 2])
def test_a_sequence_taggers_own_file(history, tmp_path):
    from l2s.integrations.sklearn import SequenceTagger

    dicts = [[{"w": word} for word in words] for words in X]
    SequenceTagger(history=history).fit(dicts, Y).model_.save(tmp_path / "model")
    assert l2s.load(tmp_path / "model").predict(dicts) == Y


def priced(cost=1.0, name="w"):
    def pick(search, item):
        search.loss((search.predict(lambda: [name + item.text], item.gold) != item.gold) * cost * item.price)

    return l2s.task(pick)


@dataclass
class Opaque:
    text: str
    gold: str
    price: float = 1.0


def opaque(**last):
    return [Opaque(str(i), "ab"[i % 2]) for i in range(40)] + [replace(Opaque("z", "a"), **last)] * 9


RUNS = {
    "a tag renamed": lambda y: (tag, X, [[each.lower() for each in tags] for tags in y], None),
    "dev labels": lambda y: (tag, X, y, (X[:2], [y[0], ["V", "V", "V"]])),
    "dev words": lambda y: (tag, X, y, ([X[0], ["a", "b", "c"]], y[:2])),
}


@pytest.mark.parametrize("change", RUNS)
def test_a_checkpoint_knows_its_labels_and_its_dev_data(change, tmp_path):
    task, items, labels, dev = RUNS[change](Y)
    l2s.Model(tag, epochs=1).fit(X, Y, dev and (X[:2], Y[:2]), checkpoint=tmp_path / "c")
    with pytest.raises(l2s.ModelFileError, match="differs in its"):
        l2s.Model(task, epochs=1).fit(items, labels, dev, checkpoint=tmp_path / "c")


@pytest.mark.parametrize(
    "task, items",
    [
        (priced(), opaque(text="y")),
        (priced(), opaque(price=3)),
        (priced(cost=2), opaque()),
        (priced(name="v"), opaque()),
    ],
)
def test_and_its_lazy_features_and_losses(task, items, tmp_path):
    l2s.Model(priced(), epochs=1).fit(opaque(), checkpoint=tmp_path / "c")
    l2s.Model(priced(), epochs=1).fit(opaque(), checkpoint=tmp_path / "c")
    with pytest.raises(l2s.ModelFileError, match="differs in its data"):
        l2s.Model(task, epochs=1).fit(items, checkpoint=tmp_path / "c")


def test_a_run_says_that_it_resumes(tmp_path, capsys):
    l2s.Model(tag, "lols", 1).fit(*sentences(5), checkpoint=tmp_path / "c")
    assert capsys.readouterr().err == ""
    l2s.Model(tag, "lols", 3).fit(*sentences(5), checkpoint=tmp_path / "c")
    assert capsys.readouterr().err == f"resuming from {tmp_path / 'c'}, after epoch 1/3\n"
