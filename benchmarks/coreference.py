"""Coreference, typing and linking on gum-coref: python benchmarks/coreference.py [TABLE]..."""

import os
import re
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import partial

from common import corpus, describe_machine, race, rate, table, timed, trees

import l2s
from l2s.formats import corefud
from l2s.metrics import chain_scores
from l2s.structures.chains import Discourse, Mention

SPLIT = os.environ.get("L2S_SPLIT", "test")
SCORES = {"CoNLL F1": "conll_f1", "With singletons": "conll_f1_with_singletons", "Typing": "type_f1"}
CANDIDATES = 5


def read(split):
    documents = list(corefud.read(corpus("gum-coref", split)))
    return [each.discourse() for each in documents], [each.mentions for each in documents]


def percent(scores, *more):
    return [f"{100 * scores[name]:.1f}" for name in (*SCORES.values(), *more)]


def fitted(task, data, **settings):
    return timed(lambda: l2s.Model(task, progress=False, **settings).fit(*data))


def compared(tasks, train, test, *more):
    """A row for each task, whose predictions are timed in turns."""
    models, count = [fitted(task, train) for task in tasks.values()], sum(len(x.tokens) for x in test[0])
    runs = race(*(partial(timed, partial(model.predict, test[0])) for _, model in models))
    for name, (training, _), (seconds, outputs) in zip(tasks, models, runs, strict=True):
        yield name, *percent(chain_scores(test[1], outputs), *more), f"{training:.0f} s", rate(count, seconds)


def text_of(x, span):
    return " ".join(token[0] for token in x.tokens[span[0] : span[1]])


def head_of(x, span):
    """The first word of a span whose parent is outside it."""
    start, end = span
    parents = {i: x.starts[bisect_right(x.starts, i) - 1] + x.tokens[i][3] - 1 for i in range(start, end)}
    return next((x.tokens[i][0] for i in parents if not x.tokens[i][3] or parents[i] not in parents), "")


def matching(key, train, X):
    """Mentions with the same `key` are one entity. Each has the commonest type of its head word."""
    types = defaultdict(Counter)
    for x, mentions in zip(*train, strict=True):
        for each in mentions:
            types[head_of(x, each[:2]).lower()][each.type] += 1
            types[None][each.type] += 1

    def mention(x, span):
        return Mention(
            *span, key(x, span).lower(), (types[head_of(x, span).lower()] or types[None]).most_common(1)[0][0]
        )

    return [[mention(x, span) for span in x.spans] for x in X]


def architectures(train, test):
    scores = [percent(chain_scores(test[1], matching(key, train, test[0]))) for key in (text_of, head_of)]
    baseline = ["The better of string and head match", *map(max, *scores, strict=True), "", ""]
    tasks = {name: l2s.tasks.coreference(name) for name in ("separate", "pipeline", "joint", "cyclic", "shared")}
    table("Architectures", ["", *SCORES, "Training", "Resolving"], [baseline, *compared(tasks, train, test)])


def pruning(train, test):
    tasks = {str(name): l2s.tasks.coreference(pruning=name) for name in (None, "agnostic", "sensitive")}
    table("Pruning", ["", *SCORES, "Training", "Resolving"], compared(tasks, train, test))


def inputs(train, test):
    (X, y), (_, model) = test, fitted(l2s.tasks.coref, train)
    parser, parsed = l2s.Model(l2s.tasks.parse, progress=False).fit(*trees("gum-coref", "train")), []
    bare = [x._replace(tokens=[token[0] for token in x.tokens]) for x in X]
    for x in bare:
        sentences = [x.tokens[start:end] for start, end in zip(x.starts, [*x.starts[1:], None], strict=True)]
        arcs = [arc for tree in parser.predict(sentences) for arc in tree]
        parsed.append(x._replace(tokens=[(word, *arc[2:], *arc[:2]) for word, arc in zip(x.tokens, arcs, strict=True)]))
    rows = []
    for spans in "given", "found":
        for name, items in ("gold trees", X), ("the parser's trees", parsed), ("words alone", bare):
            items = items if spans == "given" else [x._replace(spans=None) for x in items]
            [(seconds, outputs)] = race(partial(timed, partial(model.predict, items)))
            speed = rate(sum(len(x.tokens) for x in X), seconds)
            rows.append([spans, name, *percent(chain_scores(y, outputs), "mention_f1"), speed])
    table("Less input", ["Mentions", "Input", *SCORES, "Mention F1", "Resolving"], rows)


def lengths(train, test):
    (_, model), rows = fitted(l2s.tasks.coref, train), []
    for copies in 1, 10:
        tokens, starts, spans = [], [], []
        for x in test[0] * copies:
            starts += [start + len(tokens) for start in x.starts]
            spans += [(start + len(tokens), end + len(tokens)) for start, end in x.spans]
            tokens += x.tokens
        [(seconds, _)] = race(partial(timed, partial(model.predict, [Discourse(tokens, starts, spans)])))
        rows.append([f"{len(tokens):,}", rate(len(tokens), seconds)])
    table("One long document", ["Tokens", "Resolving"], rows)


def linking(train, test):
    """The candidates are the titles, from the closed list of all that the corpus has, that share most words."""

    def words(text):
        return set(re.findall(r"[^\W_]{3,}", text.partition("(")[0].casefold()))

    index = defaultdict(set)
    for title in {each.title for y in (train[1], test[1]) for mentions in y for each in mentions if each.title}:
        for word in words(title):
            index[word].add(title)

    def nearest(text):
        own = words(text)
        titles = sorted({title for word in own for title in index[word]})
        return sorted(titles, key=lambda title: -len(own & words(title)) / len(own | words(title)))[:CANDIDATES]

    def offered(X, y):
        return [x._replace(candidates={(t := text_of(x, span)): nearest(t) for span in x.spans}) for x in X], y

    def exact(x, mention):
        same = [each for each in x.candidates[text_of(x, mention)] if words(each) == words(text_of(x, mention))]
        return mention._replace(title=same[0] if same else None)

    train, test = offered(*train), offered(*test)
    scores = chain_scores(test[1], [[exact(x, each) for each in mentions] for x, mentions in zip(*test, strict=True)])
    rows = [["The title with the same words", "", "", "", f"{100 * scores['title_f1']:.1f}", "", ""]]
    rows += compared({name: l2s.tasks.coreference(name) for name in ("separate", "joint")}, train, test, "title_f1")
    table("Linking to a closed list of titles", ["", *SCORES, "Title F1", "Training", "Resolving"], rows)


def vectors(train, test):
    _, model = fitted(l2s.tasks.coref, train, extra=l2s.ExtraFeatures(vectors="FacebookAI/roberta-base"))
    table("Word vectors", list(SCORES), [percent(chain_scores(test[1], model.predict(test[0])))])


def encoder(train, test):
    _, model = fitted(l2s.tasks.coref, train, encoder="FacebookAI/roberta-base")
    table("A frozen encoder", list(SCORES), [percent(chain_scores(test[1], model.predict(test[0])))])


if __name__ == "__main__":
    describe_machine()
    tables = {each.__name__: each for each in (architectures, pruning, inputs, lengths, linking, vectors, encoder)}
    for name in sys.argv[1:] or tables:
        tables[name](read("train"), read(SPLIT))
