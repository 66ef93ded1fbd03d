"""Calls that no one should make, each of which may raise but must not crash. Usage: odd_calls.py SCENARIO."""

import contextlib
import copy
import gc
import inspect
import itertools
import pickle
import random
import sys
import threading
from collections import UserDict
from fractions import Fraction
from functools import partial, reduce
from pathlib import Path

import greenlet
import numpy as np
from scipy import sparse
from toys import sentences, tag

import l2s
from l2s.decoding.chain import chain_of
from l2s.features import Encoded, Templates, Tokens, words
from l2s.features.embeddings import Embeddings, keys_of
from l2s.formats import columns, conll04, conllu, scanning, vw
from l2s.graph import Outputs, SparseLattice

SCENARIOS = {}
X, Y = sentences(3)
ALGORITHMS = ["lols", "dagger", "crf", "maxviolation", "reinforce"]
rng = random.Random(0)


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def attempt(function, *arguments, **keywords):
    with contextlib.suppress(Exception):
        return function(*arguments, **keywords)


def nested(wrap, depth, inside="a"):
    return reduce(lambda value, _: wrap(value), range(depth), inside)


class Text(str):
    def __len__(self):
        return 10**6


class Shrinking(list):
    """A list whose last member empties it, once that is read as a number."""

    def __init__(self, members):
        super().__init__([*members, Trap(self.clear)])


class Trap(int):
    def __new__(cls, spring):
        trap = super().__new__(cls, 1)
        trap.spring = spring
        return trap

    def __int__(self):
        self.spring()
        return 1

    __index__ = __int__


def failed_example():
    example = l2s.Example.__new__(l2s.Example)
    attempt(example.__init__, [words(["a"])[0], {"b": 2.0}, None])
    return example


def odd_values():
    loop, loop_dict = [], {}
    loop.append(loop)
    loop_dict["a"] = loop_dict
    return [
        *(None, True, 0, -1, 2, 2**31, -(2**63), 2**64, 0.5, 1e300, float("nan"), Fraction(1, 3), object(), int),
        *("", "a", "\0", "\ud800", "é", Text("é"), np.str_("é"), b"a", "exact"),
        *((), [], {}, set(), [None], [[]], [[None]], [()], ["a"], [["a"]], [[Text("é")]], [("a", None)], [1, "a"]),
        *({"a": None}, {None: 1}, {"a": 1e300}, {Text("a"): Text("b")}, UserDict(a=1), range(3), iter("ab")),
        *(loop, loop_dict, nested(lambda a: [a], 3000), nested(lambda a: (a,), 3000), nested(lambda a: {"a": a}, 3000)),
        *(Shrinking(["a", "b"]), lambda: None, lambda: ["a"], lambda: 1 / 0),
        *(np.array(1.0), np.zeros(0), np.ones((2, 2)), np.arange(9.0)[::-2], np.ones(3, ">f4"), np.ones(2, complex)),
        *(np.array([None]), np.array(["a"]), np.ma.masked_all(3), np.broadcast_to(1.0, 5), np.array([np.inf])),
        *(sparse.csr_matrix((1, 2**60)), sparse.csr_matrix((0, 3)), sparse.eye(2), sparse.coo_matrix([[0, 1j]])),
        *(l2s.Example(["a"]), l2s.Example.__new__(l2s.Example), failed_example(), l2s.Search(), Tokens()),
    ]


def vary(function, *arguments, **keywords):
    """Call with each odd value in place of each argument in turn, and then with odd values alone."""
    good = dict(enumerate(arguments)) | keywords
    changes = [{place: value} for place in good for value in odd_values()]
    values = odd_values()
    changes += [{place: rng.choice(values) for place in good} for _ in range(20)]
    for change in changes:
        given = good | change
        attempt(repr, attempt(function, *[given.pop(place) for place in range(len(arguments))], **given))


def use(model, x):
    for beam in (None, 3, "exact"):
        attempt(model.predict, [x], beam)
    attempt(model.marginals, x)
    attempt(str, attempt(model.trace, x))


@scenario
def objects_that_were_never_initialised():
    public = [getattr(l2s, name) for name in l2s.__all__]
    readers = [columns.Sentence, conllu.Sentence, vw.Sentence, scanning.Rows]
    for kind in [*filter(inspect.isclass, public), Templates, Tokens, Outputs, SparseLattice, *readers]:
        for made in [attempt(kind), attempt(kind.__new__, kind)]:
            for function in (repr, str, len, copy.copy, pickle.dumps):
                attempt(function, made)
            for name in [name for name in dir(made) if not name.startswith("_")]:
                for count in range(3):
                    attempt(attempt(getattr, made, name), *[None] * count)


@scenario
def features():
    vary(lambda *given: pickle.loads(pickle.dumps(l2s.Example(*given))).origin(), ["a"], None)
    vary(lambda one, other: l2s.Example([one, {"a": other}, other]).hashed(), "a", "b")
    vary(Templates, "word", places=["i"], values=[], vectors=None)
    vary(words.extend, "case")
    vary(words, ["a"], ["b"])
    vary(lambda word, column: Templates("word+column1[-1]")([(word, column)]), "a", "b")
    vary(Templates("word[a]+lower[b+1]+c", places="ab", values="c").read(["a", "b"]).at, 0, 1, "c")


@scenario
def arguments_of_search():
    def run(call, *arguments, **keywords):
        def function(search, item):
            search.predict(["a"], oracle="x", allowed=["x", "y"])
            search.loss(getattr(search, call)(*arguments, **keywords) == "x" if item else 0)
            search.loss(search.predict(["b"], oracle="y") != "y")

        model = l2s.Model(l2s.task(markov=rng.random() < 0.5)(function), rng.choice(ALGORITHMS), 1)
        attempt(model.partial_fit, [0])
        attempt(model.partial_fit, [1])
        use(model, 1)

    vary(partial(run, "predict"), ["a"], "x", None, costs=None, learner=None, state=None, weight=1.0)
    vary(partial(run, "choose"), [["a"], ["b"]], 0, costs=None, learner="other", state=None, weight=1.0)
    vary(lambda one, cost: run("choose", [one, ["b"]], costs=[cost, 0]), ["a"], 1)
    vary(lambda action, cost: run("predict", ["a"], [action], ["x", action], costs={"x": cost}), "y", 1)
    vary(partial(run, "loss"), 1)
    vary(partial(run, "once"), list)


@scenario
def arguments_of_models():
    def train(*arguments, **keywords):
        use(l2s.Model(*arguments, **keywords).partial_fit(X, Y), X[0])

    settings = dict.fromkeys(["setup", "actions", "max_steps", "stop", "defaults"]) | {"history": 1, "markov": True}
    vary(lambda **given: train(l2s.task(**given)(tag.function)), prepare=words, **settings)
    vary(train, tag, "dagger", 1, 0, learner=None, beam=None)
    vary(lambda *given: train(tag, learner=l2s.Linear(*given)), "duel", 1.0, 1.0, 1.0, 0.0, 1.0)
    model = l2s.Model(tag, epochs=1).fit(X, Y)
    for method in (model.fit, model.partial_fit, model.evaluate, partial(l2s.check, tag)):
        vary(method, X, Y)
    vary(model.predict, X, 2)
    vary(model.nbest, X[0], 2, 2)
    vary(model.marginals, X[0])
    vary(model.trace, X[0], Y[0], "reference")
    vary(model.actions, None)
    bandit = l2s.Model(tag, l2s.BanditLOLS(), 1).fit(X, Y)
    vary(bandit.act, X[0])
    vary(bandit.feedback, bandit.act(X[0]), 1.0)


@scenario
def arguments_of_trellises():
    graph = l2s.Model(tag, epochs=1).fit(X, Y).graph(X[0], Y[0])
    vary(lambda *given: Outputs(*given).add(), graph, 2, True, None)
    vary(SparseLattice, graph, True)
    outputs, lattice = Outputs(graph, losses=True), SparseLattice(graph)
    vary(outputs.add, [0])
    vary(outputs.expand, 0, True, 3, 0)
    for method in (outputs.options, outputs.departure, outputs.action, outputs.scores, outputs.learn, lattice.exits):
        vary(method, 0)
    for method in (lattice.refined, lattice.through, lattice.best_path, lattice.learn_edges):
        vary(method, np.zeros(lattice.n_edges))
    empty = lattice.refined(np.zeros(lattice.n_edges))
    empty.best_path(empty.through(empty.edge_scores()))

    @l2s.task(actions=[0, 1])
    def meddling(search, length):
        for _ in range(length):
            search.predict(["a"], 0)
            for each in held:
                attempt(each.add), attempt(each.expand, 0, True), attempt(each.options, 0), attempt(each.scores)

    held = []
    held.append(Outputs(l2s.Model(meddling, "dagger").fit([2]).graph(9)))
    held[0].expand(held[0].add(), False)


@scenario
def extra_features_and_scores():
    levels = np.ones((2, 3), np.int8)
    vary(Embeddings, keys_of([" a", "b"]), levels, True)
    vary(Embeddings(keys_of([" a", "b"]), levels, False).vectors, ["a", "ab" * 99, Text("c")])
    vary(lambda *arguments: words(Encoded(["a", "b"], *arguments)), levels, [(("word[-1]",), ["a", "b"])])
    model = l2s.Model(l2s.tasks.ner).fit(X, [["B-A" if each == "NOUN" else "O" for each in tags] for tags in Y])
    program = model.graph(X[0]).program
    vary(chain_of, program)
    vary(chain_of(program).best, words(X[0]), 0)
    vary(model.confidences, X)
    vary(model.weights, X, 3, None)


@scenario
def bundled_tasks():
    for name, x in [("pos", ["a"]), ("ner", ["a"]), ("parse", ["a", "b"]), ("relations", (["a"], [(0, 1)]))]:
        model = l2s.load(Path(__file__).parent / "models" / f"v1-{name}.l2s")
        [y] = model.predict([x])
        vary(lambda x, y, model=model: model.partial_fit([x], [y]), x, y)
        vary(lambda x, model=model: model.predict([x], 2), x)
        if name == "parse":
            vary(
                lambda classifier, label, m=model, x=x, y=y: m.evaluate([x], [[(classifier, label, *y[0][2:]), y[1]]]),
                *y[0][:2],
            )
        if name == "relations":
            vary(lambda start, end, model=model: model.predict([(["a", "b"], [(start, end), (1, 2)])]), 0, 1)


@scenario
def sentences_of_files():
    def tamper(reader, path, word):
        sentence = next(reader.read(path))
        sentence.words[0] = word
        for name in ("examples", "labels", "where", "__str__"):
            attempt(attempt(getattr, sentence, name))

    files = {
        vw: "1 | a\n",
        columns: "a B\n",
        conllu: "1\ta" + "\t_" * 8,
        conll04: '[{"tokens": ["a"], "tags": ["U-A"], "relations": []}]',
    }
    for reader, text in files.items():
        Path("data").write_text(text)
        vary(lambda *given, reader=reader: list(reader.read("data", *given)), None)
        vary(partial(tamper, reader, "data"), "a")
        sentence = next(reader.read("data"))
        for name in ("append", "column", "examples", "fill", "labels", "where"):
            vary(getattr(sentence, name, None), 1)
            vary(getattr(sentence, name, None), "upos", ["a"])
            attempt(str, sentence)
    vary(conllu.Sentence, files[conllu])
    vary(conllu.Sentence.from_words, ["a"])
    rows, filled = scanning.Rows(files[conllu] + "\n"), {}
    vary(rows.column, 1)
    vary(rows.start, 0)
    vary(lambda column, values: rows.filled({column: values}), 1, ["a"])
    filled[1] = (filled.update(dict.fromkeys(range(2, 9), "b")) or "a" for _ in range(1))
    attempt(rows.filled, filled)


def reenter(interruption, where, algorithm):
    """Train and search with a task that is interrupted at one of the places where l2s calls the user's code."""
    state = {"model": None, "busy": False, "calls": 0}

    def at(place, search, value):
        if place == where and state["model"] and not state["busy"] and state["calls"] < 8:
            state["busy"], state["calls"] = True, state["calls"] + 1
            attempt(interruption, state["model"], search)
            state["busy"] = False
        return value

    @l2s.task(markov=True)
    def run(search, labels):
        for label in labels:
            search.once(partial(at, "once", search, None))
            guess = search.predict(partial(at, "features", search, [str(label)]), partial(at, "oracle", search, label))
            search.loss(partial(at, "loss", search, guess != label))
            at("body", search, None)

    state["model"] = model = l2s.Model(run, algorithm, 1).partial_fit([[0, 1, 0]])
    searches = [partial(model.predict, beam=beam) for beam in (1, 3, "exact")]
    for call in [model.partial_fit, model.fit, model.evaluate, *searches]:
        state["calls"] = 0
        attempt(call, [[0, 1, 1], [1, 0, 0]])
    state["calls"] = 0
    attempt(str, attempt(model.trace, [0, 1, 1]))


def everywhere(*interruptions):
    for case in itertools.product(interruptions, ["body", "once", "features", "oracle", "loss"], ALGORITHMS):
        reenter(*case)


@scenario
def a_task_that_uses_its_own_model():
    everywhere(
        lambda model, search: use(model, [0, 1]),
        lambda model, search: model.fit([[2, 3]]),
        lambda model, search: pickle.dumps(model.state(True)),
    )


@scenario
def a_task_that_teaches_its_own_model_new_actions():
    fresh = itertools.count(2)
    everywhere(lambda model, search: model.partial_fit([list(itertools.islice(fresh, 5))]))


@scenario
def a_search_that_is_kept():
    kept = []

    def call_all(model, search):
        kept.append(search)
        for old in kept[-5:]:
            attempt(old.predict, ["a"])
            attempt(old.choose, [["a"], ["b"]])
            attempt(old.loss, 1)
            attempt(old.once, list)
            repr((old.setup, old.module, old.step))
        gc.collect(0)

    everywhere(call_all)


@scenario
def a_search_that_is_used_from_elsewhere():
    @l2s.task
    def inner(search, outer):
        for _ in range(3):
            search.loss(search.predict(["a"], oracle="x", allowed=["x", "y"]) != "x")
            if outer:
                outer.predict(["a"])

    def from_a_thread(model, search):
        thread = threading.Thread(target=attempt, args=(search.predict, ["a"]))
        thread.start()
        thread.join()

    other = l2s.Model(inner).fit([None])
    everywhere(
        from_a_thread,
        lambda model, search: greenlet.greenlet(search.predict).switch(["a"]),
        lambda model, search: other.predict([search]),
        lambda model, search: other.predict([search], beam=3),
        lambda model, search: other.predict([search], beam="exact"),
    )


@scenario
def a_long_chain_of_examples():
    nested(l2s.Example, 300_000, ["a"])
    nested(lambda before: l2s.Example(["a"], label=before), 300_000)


@scenario
def an_array_that_overstates_its_length():
    class Boastful(np.ndarray):
        def __len__(self):
            return 10**9

    attempt(l2s.Example, np.zeros(3).view(Boastful))


def malformed(form, height, dtype=float):
    """Sparse matrices of three columns, each with one of its arrays replaced."""
    big = 2**31 - 1
    for name in {"coo": ["data", "row", "col"]}.get(form, ["data", "indices", "indptr"]):
        size = len(getattr(sparse.csr_matrix(np.ones((height, 3))).asformat(form), name))
        wrapping = np.resize(np.array([0, big, -(2**30)], np.int32), size)  # its differences overflow to positive
        flat = [np.full(size, value, np.int32) for value in (big, -big, 3)]
        for array in [*flat, wrapping, np.zeros(0, np.int32), np.ones((size, 0))]:
            matrix = sparse.csr_matrix(np.ones((height, 3), dtype)).asformat(form)
            attempt(setattr, matrix, name, array)
            yield matrix


@scenario
def malformed_sparse_features():
    for form in ("csr", "csc", "coo"):
        for row in malformed(form, 1):
            attempt(l2s.Example, row)


def classify(matrices):
    from l2s.integrations.sklearn import CostSensitiveClassifier

    fitted, y = CostSensitiveClassifier(epochs=1).fit(np.eye(3), [0, 1, 2]), [0, 1, 2]
    online = CostSensitiveClassifier().partial_fit(np.eye(3), y, y)
    for matrix in matrices:
        attempt(CostSensitiveClassifier(epochs=1).fit, matrix, y)
        attempt(fitted.predict, matrix)
        attempt(online.predict, matrix)
        attempt(online.partial_fit, matrix, y)
    return fitted


@scenario
def sklearn_with_odd_arguments():
    fitted = classify(odd_values())
    vary(partial(fitted.partial_fit, np.eye(3)), [0, 1, 2], None, None)


@scenario
def sklearn_with_malformed_csr():
    classify(malformed("csr", 3))


@scenario
def sklearn_with_row_pointers_that_wrap_around():
    matrix = sparse.csr_matrix(np.ones((512, 3)))
    matrix.indptr = (np.arange(513) << 23).astype(np.int32)
    attempt(classify([]).predict, matrix)


@scenario
def sklearn_with_malformed_integers():
    classify(malformed("csr", 3, int))


@scenario
def sklearn_with_other_malformed_matrices():
    classify([*malformed("csc", 3), *malformed("coo", 3)])


if __name__ == "__main__":
    SCENARIOS[sys.argv[1]]()
