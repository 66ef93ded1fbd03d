import tracemalloc
from dataclasses import replace

import joblib
import pytest
from toys import sentences, tag, tagging

import l2s
from l2s.data import streams as streaming
from l2s.formats import conllu


class Source:
    def __init__(self, items, copies=1):
        self.items, self.copies = items, copies

    def __iter__(self):
        return (list(item) for _ in range(self.copies) for item in self.items)


@pytest.fixture(autouse=True)
def small_window(monkeypatch):
    monkeypatch.setattr(streaming, "WINDOW", 80)


def saved(model, tmp_path):
    model.save(tmp_path / "model", resumable=True)
    return (tmp_path / "model").read_bytes()


X, y = sentences(100)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("labels", [Source, list, iter])
def test_a_source_is_learned_and_scored(n_jobs, labels):
    with joblib.parallel_config(backend="sequential"):
        model = l2s.Model(l2s.tasks.pos, n_jobs=n_jobs).fit(Source(X), labels(y), dev=(Source(X), Source(y)))
        assert model.predict(Source(X)) == y
    wrong = [tags[::-1] for tags in y]
    assert model.evaluate(Source(X), labels(wrong)) == model.evaluate(X, wrong)


def test_each_item_comes_once_an_epoch_in_a_new_order():
    met = []
    task = replace(tag, prepare=lambda x, labels: met.append(x[0]) or l2s.features.words(x, labels))
    l2s.Model(task, "dagger", 2).fit(Source([[str(i), "x"] for i in range(100)]), [["A", "B"]] * 100)
    survey, first, second = met[:100], met[100:200], met[200:]
    assert sorted(survey) == sorted(first) == sorted(second) and survey != first != second


@pytest.mark.parametrize("task", ["pos", "ner"])
def test_memory_does_not_grow_with_the_source(task):
    labels, peaks = y if task == "pos" else [["B-X" if each == "NOUN" else "O" for each in tags] for tags in y], []
    for copies in (2, 2, 20):
        tracemalloc.start()
        data = Source(X, copies), Source(labels, copies)
        l2s.Model(l2s.tasks.BUNDLED[task], epochs=1).fit(*data).evaluate(*data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.mark.parametrize("gold_tags", [False, True])
def test_the_parser_streams(gold_tags, monkeypatch):
    monkeypatch.setattr(streaming.Side, "_held", None)
    rows = [
        list(zip(each.words, map(int, each.column("head")), each.column("deprel"), each.column("upos"), strict=True))
        for each in conllu.read(l2s.datasets.sample("train"))
    ]
    items = [[(row[0], row[3]) if gold_tags else row[0] for row in each] for each in rows]
    trees = [[row[1:3] if gold_tags else (*row[1:], "_") for row in each] for each in rows]
    assert l2s.Model(l2s.tasks.parse).fit(Source(items), Source(trees)).evaluate(items, trees)["las"] > 0.97


def test_a_setup_may_index_a_source():
    task = replace(tag, setup=lambda X, y: (len(X), X[3], y[-2:]))
    assert l2s.Model(task, "dagger", 1).fit(Source(X), Source(y)).setup == (100, X[3], y[-2:])


def test_a_source_that_runs_dry_is_refused():
    with pytest.raises(l2s.L2SError, match="100 items on one pass and 0 on the next"):
        l2s.Model(tag).fit(Source(iter(X)), Source(iter(y)))


@pytest.mark.parametrize("form", [list, Source])
@pytest.mark.parametrize(("algorithm", "n_jobs"), [("dagger", 1), ("searn", 1), ("crf", 1), ("searn", 2)])
@pytest.mark.parametrize("with_dev", [False, True])
def test_an_interrupted_run_resumes_to_the_same_model(form, algorithm, n_jobs, with_dev, tmp_path):
    checkpoint, state = tmp_path / "checkpoint", {"armed": False, "versions": set()}
    dev = (X[:20], [tags[::-1] for tags in y[:20]]) if with_dev else None

    def fit(**options):
        with joblib.parallel_config(backend="sequential"):
            return l2s.Model(tag, algorithm, 5, n_jobs=n_jobs).fit(form(X[:40]), form(y[:40]), dev, **options)

    def summarise(self, title, record):
        state["versions"].add(record["epoch"])
        if state["armed"] and record["epoch"] == 3:
            raise KeyboardInterrupt

    expected = saved(fit(), tmp_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(l2s.training.progress.Progress, "summarise", summarise)
        state["armed"] = True
        with pytest.raises(KeyboardInterrupt):
            fit(checkpoint=checkpoint)
        state.update(armed=False, versions=set())
        assert saved(fit(checkpoint=checkpoint), tmp_path) == expected and state["versions"] == {4, 5}
    assert saved(fit(checkpoint=checkpoint), tmp_path) == expected


def test_a_checkpoint_serves_only_its_own_run(tmp_path):
    checkpoint = tmp_path / "checkpoint"
    l2s.Model(tag, "dagger", 2).fit(X, y, checkpoint=checkpoint).save(tmp_path / "model")
    other = replace(tag, function=lambda search, examples: tagging(search, examples))
    for model, items, labels, what in [
        (l2s.Model(tag, "dagger", 2, seed=1), X, y, "seed"),
        (l2s.Model(tag, "dagger", 1), X, y, "epochs"),
        (l2s.Model(tag, "lols", 2), X, y, "algorithm"),
        (l2s.Model(other, "dagger", 2), X, y, "task"),
        (l2s.Model(tag, "dagger", 2), X, [*y[:-1], y[-1][::-1]], "data"),
        (l2s.Model(tag, "dagger", 2), [*X[:-1], ["new", *X[-1][1:]]], y, "data"),
    ]:
        with pytest.raises(l2s.ModelFileError, match=f"differs in its {what}"):
            model.fit(items, labels, checkpoint=checkpoint)
    with pytest.raises(l2s.ModelFileError, match="is a model, and not a checkpoint"):
        l2s.Model(tag, "dagger", 2).fit(X, y, checkpoint=tmp_path / "model")
    with pytest.raises(l2s.ModelFileError, match="is a checkpoint, and not a model"):
        l2s.load(checkpoint, tag)
