"""Entities and relations decided together, under constraints: python examples/constraints.py TRAIN TEST (conll04)"""

import sys
from collections import defaultdict
from itertools import combinations

from relations import read

import l2s
from l2s.tasks.relations.features import Text

UNRELATED = ("", False)


def learn_links(X, y):
    """Each link, as (relation, whether its head comes first), with the types that its two mentions may have."""
    links = defaultdict(lambda: (set(), set()))
    for types, relations in y:
        for head, tail, kind in relations:
            for link, pair in ((kind, True), (head, tail)), ((kind, False), (tail, head)):
                for seen, mention in zip(links[link], pair, strict=True):
                    seen.add(types[mention])
    return dict(sorted(links.items()))


def prepare(x, y, links):
    text, (types, relations) = Text(*x), y or ([None] * len(x[1]), [])
    gold = {(min(head, tail), max(head, tail)): (kind, head < tail) for head, tail, kind in relations}
    pairs = [(pair, text.pair(*pair), y and gold.get(pair, UNRELATED)) for pair in combinations(range(len(types)), 2)]
    return list(zip(text.mentions, types, strict=True)), pairs, links


def constraints(item):
    """A pair takes a link only if each of its mentions has a type that suits it."""
    mentions, pairs, links = item
    for step, (pair, _, _) in enumerate(pairs, len(mentions)):
        for side, mention in enumerate(pair):
            needs = defaultdict(dict)
            for link, types in links.items():
                needs[tuple(sorted(types[side]))][step, link] = 1
            for types, terms in needs.items():
                yield l2s.Constraint(terms | {(mention, each): -1 for each in types}, most=0)


@l2s.task(
    prepare=prepare,
    setup=learn_links,
    constraints=constraints,
    history=0,
    markov_order=0,
    metrics=l2s.tasks.relations.metrics,
    defaults={"algorithm": l2s.ConstrainedSVM(margin=3), "beam": {"epochs": 15, "learner": l2s.Linear(dropout=0.1)}},
)
def extract(search, item):
    """Every decision is made as if alone. The constraints tie them together."""
    mentions, pairs, links = item
    types, relations, allowed = [], [], (UNRELATED, *links)
    for example, gold in mentions:
        types.append(search.predict(example, gold, learner="type"))
        search.loss(types[-1] != gold)
    for (first, second), example, gold in pairs:
        kind, is_forward = link = search.predict(example, gold, allowed, learner="link")
        search.loss(link != gold)
        if link != UNRELATED:
            relations.append((first, second, kind) if is_forward else (second, first, kind))
    return types, relations


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    scores = l2s.Model(extract).fit(*read(sys.argv[1])).evaluate(*read(sys.argv[2]))
    print(f"the solver was called for {scores['solver_calls']:.0%} of the sentences")
    print(f"entity F1 {scores['entity_f1']:.4f}, relation F1 {scores['relation_f1']:.4f}")
