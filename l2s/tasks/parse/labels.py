# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""What the parser learns of its labels besides weights: which arcs take which, and where lifted arcs belong."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from l2s.tasks.parse.transitions import Gold

WORTH_LOWERING = 0.003  # the share of a label's arcs that must be lifted from one kind of head for the parser to ask
EXTRA_ROOT = " (a root)"  # ends the label of a word with the head 0 that the parser attaches to the main root


def with_trees(setup: dict[str, Any], trees: Iterable[Gold]) -> dict[str, Any]:
    """The setup, with the labels of more trees. What it has already keeps its meaning."""
    at_root, elsewhere = dict.fromkeys(setup["root"]), Counter(setup.get("counts", {}))
    lifts = Counter(setup.get("lifts", {}))  # by a lifted arc's label and its true head's
    learnable = set()  # those of them that a move down to a sibling undoes in these trees
    for gold in trees:
        for label, head, true_head in zip(gold.labels, gold.heads, gold.true_heads, strict=True):
            if head == len(gold.heads):
                at_root[label] = None
            else:
                elsewhere[label] += 1
            if head != true_head:
                lifts[label, gold.labels[true_head]] += 1
                if head == gold.heads[true_head] == gold.true_heads[true_head]:
                    learnable.add((label, gold.labels[true_head]))
    hosts = dict(setup["hosts"])
    for (label, host), count in lifts.items():
        if count > WORTH_LOWERING * elsewhere[label] and host not in hosts.get(label, ()):
            hosts[label] = [*hosts.get(label, ()), host]
    if not setup["hosts"] and not any(host in hosts.get(label, ()) for label, host in learnable):
        hosts.clear()  # training would never come to choose one
    others = tuple(dict.fromkeys([*setup["other"], *elsewhere]) or ["dep"])
    new = [label for label in [*at_root, *others] if label not in setup["numbers"]]
    numbers = {label: number for number, label in enumerate(new, 1 + max(setup["numbers"].values(), default=0))}
    labels = {"root": tuple(at_root), "other": others, "hosts": hosts, "numbers": setup["numbers"] | numbers}
    if roots := {label: label.removesuffix(EXTRA_ROOT) for label in others if label.endswith(EXTRA_ROOT)}:
        labels["extra roots"] = roots
    return setup | labels | {"counts": dict(elsewhere), "lifts": dict(lifts)}


def has_sound_labels(setup: Any) -> bool:
    numbers = setup["numbers"]
    return (
        all(_are_strings(labels) and set(labels) <= numbers.keys() for labels in (setup["root"], setup["other"]))
        and all(type(number) is int and 0 <= number < 2**31 for number in numbers.values())
        and all(map(_are_strings, setup["hosts"].values()))
        and _are_strings(list(setup.get("extra roots", {}).values()))
    )


def _are_strings(values: Any) -> bool:
    return type(values) in (tuple, list) and all(type(value) is str for value in values)
