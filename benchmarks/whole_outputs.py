"""Searches over whole outputs: python benchmarks/whole_outputs.py [sequences|multilabel|decomposed|amortised]..."""

import sys
from dataclasses import replace
from functools import partial
from statistics import fmean

import label_sets
import numpy as np
import relations
from common import corpus, describe_machine, example, table, timed, tokens
from label_sets import example_f1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import l2s
from l2s.decoding import constraints
from l2s.formats import streams
from l2s.integrations.sklearn import MultiLabelClassifier

SEEDS = range(3)
SPELL = replace(example("ocr").spell, prepare=l2s.features.examples_of)
METHODS = {
    "Greedy, the default trainer": None,
    "`MaxViolation(beam=16)`": l2s.MaxViolation(beam=16),
    "`HCSearch()`": l2s.HCSearch(),
    "`HCSearch(alternatives=None)`": l2s.HCSearch(alternatives=None),
    '`HCSearch("flip")`': l2s.HCSearch("flip"),
    "`Reranking()`": l2s.Reranking(),
    "`Reranking(diversity=0.3)`": l2s.Reranking(diversity=0.3),
    "`Cascade()`": l2s.Cascade(),
    "`Decomposed(k=1)`": l2s.Decomposed(k=1),
}


def handwriting():
    """Fold 0, and every third word of the others. The features are hashed beforehand."""
    ocr = example("ocr")
    words = list(zip(*ocr.read(corpus("ocr-letters", "letter", "data")), strict=True))
    parts = [each for each in words if each[2] == 0], [each for each in words if each[2] != 0][::3]
    return [([ocr.prepare(images, None) for images, _, _ in part], [each[1] for each in part]) for part in parts]


def stress(split):
    X, y = [], []
    for block in streams.blocks(corpus("nettalk-stress", split, "txt")):
        rows = [line.split() for line in block.lines]
        X.append([l2s.Example([f"bit {i}" for i, bit in enumerate(row[1][2:]) if bit == "1"]) for row in rows])
        y.append([row[2] for row in rows])
    return X, y


def pattern(examples, marks):
    """How often each mark occurs, how the word ends, and its stresses without the consonants between them."""
    counts = [f"{mark} occurs {marks.count(mark)}" for mark in sorted(set(marks))]
    return [*counts, f"ends {marks[-1:]}", f"ends {marks[-2:]}", f"stresses {[each for each in marks if each < '03']}"]


def measured(task, algorithm, train, test):
    runs = []
    for seed in SEEDS:
        training, model = timed(partial(l2s.Model(task, algorithm, seed=seed, progress=False).fit, *train))
        seconds, outputs = timed(partial(model.predict, test[0]))
        runs.append((100 - 100 * l2s.metrics.tag_scores(test[1], outputs)["accuracy"], training, seconds))
    error, training, seconds = map(fmean, zip(*runs, strict=True))
    return [f"{error:.1f}", f"{training:.1f} s", f"{1e6 * seconds / tokens(test[1]):.0f} µs"]


def sequences():
    letters, marks = (replace(SPELL, history=3), *handwriting()), (SPELL, stress("train"), stress("test"))

    def rows():
        for title, algorithm in METHODS.items():
            yield [title, *(cell for task, *data in (letters, marks) for cell in measured(task, algorithm, *data))]
        cells = measured(replace(SPELL, output_features=pattern), l2s.HCSearch(), *marks[1:])
        yield ["`HCSearch()` with `output_features`", "", "", "", *cells]

    table("Letter error", ["", "ocr-letters", "Training", "A letter", "nettalk-stress", "Training", "A letter"], rows())


def independent(X, Y, X_test):
    """Ridge regression, whose penalty and threshold are chosen by cross-validation."""
    scaler = [StandardScaler()] * isinstance(X, np.ndarray)
    X, X_test = (each if scaler else each.toarray() for each in (X, X_test))
    order, trials = np.random.default_rng(0).permutation(len(Y)), {}
    for alpha in (10, 30, 100, 300, 1000, 3000):
        scores = cross_val_predict(make_pipeline(*scaler, Ridge(alpha)), X[order], Y[order])
        trials |= {(alpha, cut): example_f1(Y[order], scores > cut) for cut in np.arange(0.1, 0.55, 0.025)}
    alpha, cut = max(trials, key=trials.get)
    return make_pipeline(*scaler, Ridge(alpha)).fit(X, Y).predict(X_test) > cut


def multilabel():
    def cell(make, seeds, train, test):
        runs = []
        for seed in seeds:
            training, estimator = timed(partial(make(random_state=seed).fit, *train))
            seconds, predicted = timed(partial(estimator.predict, test[0]))
            runs.append((example_f1(test[1], predicted), training, seconds))
        return "{:.1f}; {:.1f} s; {:.2f} s".format(*map(fmean, zip(*runs, strict=True)))

    def rows():
        for name in label_sets.LABELS:
            data = train, test = label_sets.read(name, "train"), label_sets.read(name, "test")
            yield [
                name,
                f"{example_f1(test[1], independent(*train, test[0])):.1f}",
                cell(partial(ClassifierChain, LogisticRegression(solver="liblinear")), [0], *data),
                cell(MultiLabelClassifier, SEEDS, *data),
                cell(partial(MultiLabelClassifier, method="hcsearch"), SEEDS, *data),
            ]

    table("Example F1; training; prediction", ["", "Independent", "`ClassifierChain`", "Chain", "HC-Search"], rows())


def flags(count):
    """A decision for each label that sees all the earlier ones, so that no two states merge."""
    pairs = [((label, False), (label, True)) for label in range(count)]

    @l2s.task(prepare=lambda row, gold: (l2s.Example(row), gold), history=count - 1, markov_order=0)
    def decide(search, item):
        (features, gold), found = item, []
        for label, pair in enumerate(pairs):
            oracle = None if gold is None else pair[gold[label]]
            found.append(search.predict(features, oracle, pair)[1])
            search.loss(gold is not None and found[-1] != gold[label])
        return found

    return decide


def decomposed():
    def rows():
        for name in ("scene", "yeast"):
            (X, Y), (X_test, Y_test), row = label_sets.read(name, "train"), label_sets.read(name, "test"), [name]
            for algorithm in l2s.StructuredSVM(), l2s.Decomposed():
                runs = []
                for seed in SEEDS:
                    model = l2s.Model(flags(Y.shape[1]), algorithm, 5, seed, progress=False, beam="exact")
                    seconds = timed(partial(model.fit, list(X), Y.tolist()))[0]
                    found = np.array(model.predict(list(X_test)))
                    runs.append((example_f1(Y_test, found), 100 * np.mean(found == Y_test), seconds))
                row.append("{:.1f}; {:.1f}; {:.1f} s".format(*map(fmean, zip(*runs, strict=True))))
            yield row

    table("Example F1; flags right; training", ["", "Exact search", "`Decomposed(k=2)`"], rows())


def amortised():
    joint, runs = example("constraints"), []
    train, test = (relations.read(split, "json") for split in ("train", "test"))
    for seed in SEEDS:
        model = l2s.Model(joint.extract, seed=seed, progress=False).fit(*train)
        scores, graphs = model.evaluate(*test), list(map(model.graph, test[0]))
        state = graphs[0].program.state
        for graph, output in zip(graphs, model.predict(test[0]), strict=True):
            program = constraints.allowed_by(graph, lattice := graph.lattice()).whole
            edges = program.solve(constraints.regrets_of(lattice, lattice.scores()))
            actions = [lattice.actions[each] for each in lattice.action[list(edges)]]
            assert graph.run(l2s.graph.learned, dict(enumerate(actions))).output == output
        shares = [state[each] / sum(state.values()) for each in ("solved", "reused")]
        figures = scores["entity_f1"], scores["relation_f1"], *shares, scores["solver_calls"]
        runs.append([100 * each for each in figures])
    header = ["Entity F1", "Relation F1", "Training: solved", "Reused", "Test: solved"]
    table("conll04; the answers are the solver's", header, [[f"{fmean(each):.1f}" for each in zip(*runs, strict=True)]])


if __name__ == "__main__":
    describe_machine()
    for part in sys.argv[1:] or ["sequences", "multilabel", "decomposed", "amortised"]:
        globals()[part]()
