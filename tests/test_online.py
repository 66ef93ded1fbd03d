"""`partial_fit` and `feedback`: new labels, and lessons that show in the next predictions."""

import copy
import random

import pytest
from toys import classify

import l2s
from l2s.formats import columns, conll04, conllu

SAMPLE = list(conllu.read(l2s.datasets.sample("train")))


def one_by_one(model, X, y):
    for x, labels in zip(X, y, strict=True):
        model.partial_fit([x], [labels])
    return model


def trees(sentences):
    cells = [
        zip(map(int, s.column("head")), *map(s.column, ("deprel", "upos", "xpos")), strict=True) for s in sentences
    ]
    return [each.words for each in sentences], list(map(list, cells))


def invented(prefix, count, seed):
    rng = random.Random(seed)
    X = [[f"{prefix}{rng.randrange(200)}" for _ in range(8)] for _ in range(count)]
    return X, [[random.Random(word).choice("WXYZ") for word in words] for words in X]


def reopened(model, how, folder):
    if how != "in memory":
        model.save(folder / "model", resumable=how == "resumable")
    return copy.deepcopy(model) if how == "in memory" else l2s.load(folder / "model")


STATES = pytest.mark.parametrize("how", ["in memory", "loaded", "resumable"])
NEW_LABELS = {
    "ner": ((["Ada", "ran"], ["B-PER", "O"]), (["to", "Port", "Vale"], ["O", "B-LOC", "I-LOC"])),
    "relations": (
        ((["Ada", "and", "Bo"], [(0, 1), (2, 3)]), (["PER", "PER"], [])),
        ((["Bo", "of", "Vale"], [(0, 1), (2, 3)]), (["PER", "LOC"], [(0, 1, "From")])),
    ),
    "parse": (
        (["Ada", "ran"], [(2, "nsubj", "PROPN"), (0, "root", "VERB")]),
        (["Stop", "the", "bus"], [(0, "main", "VERB"), (3, "det", "DET"), (1, "obj", "NOUN")]),
    ),
}


@STATES
@pytest.mark.parametrize("first", ["fit", "partial_fit"])
@pytest.mark.parametrize("name", NEW_LABELS)
def test_labels_that_come_later_are_learned(name, first, how, tmp_path):
    (x, y), (new_x, new_y) = NEW_LABELS[name]
    model = reopened(getattr(l2s.Model(l2s.tasks.BUNDLED[name]), first)([x] * 5, [y] * 5), how, tmp_path)
    one_by_one(model, [new_x, x] * 10, [new_y, y] * 10)
    assert reopened(model, "loaded", tmp_path).predict([x, new_x]) == model.predict([x, new_x]) == [y, new_y]


def test_a_scheme_that_shows_only_later():
    X, y = [["ran"], ["Port", "Vale"]] * 5, [["O"], ["B-LOC", "L-LOC"]] * 5
    assert one_by_one(l2s.Model(l2s.tasks.ner), X, y).predict(X) == y


def test_crossing_arcs_that_come_later():
    words, arcs = list("abcde"), [(2, "nsubj"), (0, "root"), (2, "obj"), (2, "advmod"), (3, "acl")]
    model = l2s.Model(l2s.tasks.parse).partial_fit([["f", "g"]], [[(2, "nsubj"), (0, "root")]])
    assert one_by_one(model, [words] * 10, [arcs] * 10).predict([words]) == [arcs]


def test_a_first_call_reads_its_items_as_they_come(monkeypatch):
    monkeypatch.setattr(l2s.data.streams, "WINDOW", 4)
    X, y = [["Ada", "ran"]] * 4 + [["Vale"]] * 9, [["B-PER", "O"]] * 4 + [["B-LOC"]] * 9
    model = l2s.Model(l2s.tasks.ner)
    with pytest.raises(l2s.L2SError, match="item 13"):
        model.partial_fit(iter([*X, ["?"]]), iter([*y, ["NOUN"]]))
    assert model.predict([["Vale"]]) == [["B-LOC"]]


def test_one_item_a_call_is_as_good_as_one_call(data):
    def entities(split):
        sentences = list(columns.read(data / "masakha-yor" / f"{split}.conll.gz"))
        return [each.words for each in sentences], [each.labels() for each in sentences]

    def relations(split):
        sentences = list(conll04.read(data / "conll04" / f"{split}.json.gz"))
        return [(each.words, each.mentions) for each in sentences], [(each.types, each.relations) for each in sentences]

    def parses(split):
        return trees(list(conllu.read(data / "ud-small" / f"{split}.conllu.gz")))

    for name, read, metric in (
        ("ner", entities, "f1"),
        ("relations", relations, "relation_f1"),
        ("parse", parses, "las"),
    ):
        task, train, dev = l2s.tasks.BUNDLED[name], read("train"), read("dev")
        whole, singly = l2s.Model(task).partial_fit(*train), one_by_one(l2s.Model(task), *train)
        assert singly.evaluate(*dev)[metric] > whole.evaluate(*dev)[metric] - 0.03, name


@pytest.fixture(scope="module", params=["fit", "partial_fit"])
def veteran(request):
    return getattr(l2s.Model(l2s.tasks.pos), request.param)(*invented("old", 4000, 0))


@STATES
def test_new_words_are_learned_after_long_training(veteran, how, tmp_path):
    model = reopened(veteran, how, tmp_path).partial_fit(*invented("new", 300, 1))
    assert model.evaluate(*invented("new", 100, 2))["accuracy"] > 0.95
    assert model.evaluate(*invented("old", 100, 2))["accuracy"] > 0.99


@STATES
@pytest.mark.parametrize("algorithm", ["dagger", "lols", "crf", "maxviolation"])
def test_a_correction_shows_and_does_little_else(data, algorithm, how, tmp_path):
    sentences = list(conllu.read(data / "ud-small" / "train.conllu.gz"))
    X, y = [each.words for each in sentences], [each.labels("upos") for each in sentences]
    task = l2s.task(l2s.tasks.pos.function, prepare=l2s.features.words, markov=True, metrics=l2s.metrics.tag_scores)
    model = l2s.Model(task, algorithm, epochs=2).fit(X[:400], y[:400])
    if how != "in memory":
        model.save(tmp_path / "model", resumable=how == "resumable")
        model = l2s.load(tmp_path / "model", task)
    before, [wanted] = model.evaluate(X[600:], y[600:])["accuracy"], model.predict([X[500]])
    wanted[wanted.index("DET")], wanted[wanted.index("NOUN")] = "VERB", "NEW"
    assert one_by_one(model, [X[500]] * 10, [wanted] * 10).predict([X[500]]) == [wanted]
    assert model.evaluate(X[600:], y[600:])["accuracy"] > before - 0.01


def test_wrong_labels_in_a_stream_are_outvoted():
    rng = random.Random(0)
    words = rng.choices(range(30), k=9000)
    noisy = [([f"w{word}"], rng.randrange(3) if rng.random() < 0.4 else word % 3) for word in words]
    model = l2s.Model(classify, "dagger").partial_fit(noisy)
    assert model.predict([([f"w{word}"], None) for word in range(30)]) == [word % 3 for word in range(30)]


def test_feedback_overrules_a_long_warm_start():
    @l2s.task(actions=["in use", "better"], history=0)
    def system(search, word):
        return search.predict([word], oracle="in use")

    model = l2s.Model(system, l2s.BanditLOLS()).fit(["a", "b"] * 20_000)
    for word in ["a", "b"] * 1500:
        decision = model.act(word)
        model.feedback(decision, (decision.output == "better") != (word == "a"))
    assert model.predict(["a", "b"]) == ["better", "in use"]
