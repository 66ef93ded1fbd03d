"""Tasks that are made of tasks, and learned pruning."""

import random
from dataclasses import replace

import numpy as np
import pytest
from toys import sentences, tag, tagging

import l2s
from l2s.composing import Pipeline
from l2s.features import examples_of

ARCHITECTURES = ["pipeline", "joint", "cyclic", "shared"]


@l2s.task(prepare=examples_of, history=0, metrics=l2s.metrics.tag_scores)
def copy(search, examples):
    return tagging(search, examples)


def tags_alone(words, outputs):
    return [[each] for each in outputs.get("tags", ["none"] * len(words))]


PARTS = {"tags": tag, "copies": l2s.Part(copy, tags_alone)}


def data(count, seed=0):
    X, y = sentences(count, seed)
    return X, [{"tags": tags, "copies": [each.lower() for each in tags]} for tags in y]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_part_learns_from_anothers_output(architecture, tmp_path):
    task, (X, y) = l2s.compose(PARTS, architecture), data(20, 1)
    model = l2s.Model(task).fit(*data(60))
    assert model.predict(X) == model.predict(X, beam=3) == y
    assert model.evaluate(X, y) == model.evaluate(X, y, beam=2)
    model.save(tmp_path / "model")
    assert l2s.load(tmp_path / "model", task).predict(X) == y
    with pytest.raises(l2s.ModelFileError):
        l2s.load(tmp_path / "model", l2s.compose(PARTS, "separate"))


def test_separate_parts_see_nothing_of_each_other():
    scores = l2s.Model(l2s.compose(PARTS, "separate")).fit(*data(60)).evaluate(*data(20, 1))
    assert scores["tags_loss"] == 0 and scores["copies_accuracy"] < 0.6


@pytest.mark.parametrize("architecture", ["separate", *ARCHITECTURES])
def test_each_loss_has_its_name(architecture):
    model, (X, y) = l2s.Model(l2s.compose(PARTS, architecture)).fit(*data(60)), data(20, 1)
    y = [{"tags": ["DET"] * len(x), "copies": ["noun"] * len(x)} for x in X]
    scores, outputs = model.evaluate(X, y), model.predict(X)
    for name in PARTS:
        wrong = [np.not_equal(a[name], b[name]).sum() for a, b in zip(outputs, y, strict=True)]
        assert scores[f"{name}_loss"] == pytest.approx(np.mean(wrong))
    assert scores["loss"] == pytest.approx(scores["tags_loss"] + scores["copies_loss"])


def test_only_a_cycle_carries_an_output_backwards():
    backwards, (X, y) = dict(reversed(PARTS.items())), data(20, 1)
    for architecture in ARCHITECTURES:
        model = l2s.Model(l2s.compose(backwards, architecture)).fit(*data(60))
        assert (model.predict(X) == y) == (architecture in ("cyclic", "shared"))


def test_a_pipelines_guesses_are_of_models_that_never_saw_the_item():
    rng = random.Random(0)
    X, y = [[[f"item {i}"]] for i in range(200)], [{"only": [rng.choice("ab")]} for _ in range(200)]
    pipeline = Pipeline([("only", l2s.Part(copy))])
    models, guessed = pipeline.fit(X, y)
    assert [pipeline.run(models, x).outputs for x in X] == y
    assert np.mean([each.outputs == labels for each, labels in zip(guessed, y, strict=True)]) < 0.65


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_online_streamed_and_on_workers(architecture, monkeypatch):
    task, (X, y) = l2s.compose(PARTS, architecture), data(20, 1)
    assert l2s.Model(task).partial_fit(*data(200)).predict(X) == y
    assert l2s.Model(task, n_jobs=2, epochs=2).fit(*data(60)).predict(X) == y

    class Source:
        def __init__(self, side):
            self.side = side

        def __iter__(self):
            return iter(data(200)[self.side])

    monkeypatch.setattr(l2s.data.streams, "WINDOW", 100)
    assert l2s.Model(task).fit(Source(0), Source(1)).predict(X) == y


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bundled_tasks_keep_their_setups(architecture):
    X, y = sentences(40)
    y = [{"tags": tags, "names": ["U-X" if each == "NOUN" else "O" for each in tags]} for tags in y]
    task = l2s.compose({"tags": l2s.tasks.pos, "names": l2s.tasks.ner}, architecture)
    assert l2s.Model(task).fit(X, y).predict(X) == y


def test_mistakes_are_named():
    with pytest.raises(l2s.L2SError, match="dict of tasks"):
        l2s.compose([tag])
    with pytest.raises(l2s.L2SError, match="architecture"):
        l2s.compose(PARTS, "circle")
    with pytest.raises(l2s.L2SError, match=r"the part 'tags'.*item 0.*give a dict"):
        l2s.Model(l2s.compose(PARTS)).fit(*sentences(3))
    with pytest.raises(l2s.L2SError, match="needs a pipeline"):
        l2s.compose({"a": tag, "b": replace(tag, max_steps=9)}, "joint")


class Counted(list):
    """Candidates that count how many of them are read."""

    reads = 0

    def __getitem__(self, index):
        Counted.reads += 1
        return super().__getitem__(index)


def choice(rng):
    """The right candidate is one of three that are marked, and only its full features tell which."""
    marked = rng.sample(range(30), 3)
    sketches = [["marked" if i in marked else "plain"] for i in range(30)]
    return Counted([*each, f"right {i == marked[0]}"] for i, each in enumerate(sketches)), sketches, marked[0]


@l2s.task
def pick(search, item):
    candidates, sketches, right = item
    search.loss((found := search.choose(candidates, right, sketches=sketches)) != right)
    return found


@l2s.task
def pick_by_costs(search, item):
    candidates, sketches, right = item
    found = search.choose(candidates, costs={i: i != right for i in range(30)}, sketches=lambda: sketches)
    search.loss(found != right)
    return found


@pytest.mark.parametrize("inner", [pick, pick_by_costs])
@pytest.mark.parametrize("sensitive", [False, True])
def test_pruning_keeps_the_right_candidate_and_reads_no_others(inner, sensitive, tmp_path):
    rng, task = random.Random(0), l2s.pruned(inner, 3, sensitive)
    l2s.Model(task).fit([choice(rng) for _ in range(100)]).save(tmp_path / "model")
    X, Counted.reads = [choice(rng) for _ in range(50)], 0
    assert l2s.load(tmp_path / "model", task).predict(X) == [x[2] for x in X] and Counted.reads == 3 * len(X)
    assert l2s.Model(task).partial_fit([choice(rng) for _ in range(100)]).predict(X) == [x[2] for x in X]


def test_a_sensitive_pruner_drops_what_misleads_the_scorer():
    def item(rng):
        """The scorer cannot tell the decoy from the right candidate, nor a sketch that from the dull ones."""
        kinds = rng.sample(["right", "decoy", "dull", "dull"], 4)
        sketches = [["one" if kind == "right" and rng.random() < 0.5 else kind] for kind in kinds]
        return [[str(kind == "dull")] for kind in kinds], sketches, kinds.index("right")

    rng = random.Random(0)
    X, test = ([item(rng) for _ in range(400)] for _ in range(2))
    agnostic, sensitive = (l2s.Model(l2s.pruned(pick, 2, each)).fit(X).evaluate(test)["loss"] for each in (False, True))
    assert sensitive == 0 <= agnostic and l2s.Model(pick).fit(X).evaluate(test)["loss"] > 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_rankers_best_are_those_of_a_stable_sort(seed):
    rng = random.Random(seed)
    ranker = l2s.Model(pick).fit([choice(rng) for _ in range(9)]).classifiers.find_ranker(None)
    for size in range(1, 40):
        candidates = [rng.sample(["marked", "plain", "right True", "right False"], 2) for _ in range(size)]
        order = np.argsort(-np.array(ranker.scores([candidates])[0]), kind="stable")
        for count in 1, 2, 7, size, 99:
            assert ranker.best(candidates, count) == sorted(order[:count])
    assert ranker.best([None, ["right True"], None], 1) == [0, 2]
    with pytest.raises(l2s.L2SError):
        ranker.best([], 1)
