"""A hash of all that some items would teach, by which a checkpoint knows its data."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from l2s.data.dataset import Dataset
from l2s.errors import L2SError
from l2s.features import Example
from l2s.graph import Graph
from l2s.graph.policies import REFERENCE, Policy, Uniform
from l2s.graph.rollin import RollIn
from l2s.search.search import Program
from l2s.task import Task


def fingerprint(task: Task, program: Program, data: Dataset, with_mistakes: bool) -> str:
    """Of the items, as far as they are plain data, and of what the task makes of them.

    `with_mistakes` adds a random path through each, since the reference's shows few of the losses.
    """
    digest = hashlib.sha256()
    for item, (x, labels) in data.numbered():
        examples = task.examples(x, labels, program.setup, item)
        policies: Sequence[Policy] = [REFERENCE, Uniform(item)] if with_mistakes else [REFERENCE]
        digest.update(ascii(_plain((x, labels), 0)).encode())
        for policy in policies:
            with suppress(L2SError):  # such as a learner that only training will reach
                path = RollIn(Graph(program, examples, item), policy, with_costs=True)
                digest.update(ascii(_content(path, not program.classifiers.backbone.is_noisy)).encode())
    return digest.hexdigest()


def _content(path: RollIn, with_features: bool) -> list[Any]:
    return [
        [(node.learner, node.size, node.costs, node.importance) for node in path.nodes],
        [node.action(option) for node, option in zip(path.nodes, path.options, strict=True)],
        [node.fingerprint for node in path.nodes if with_features],
        path.losses,
    ]


def _plain(value: Any, depth: int) -> Any:
    """What has the same text in every process. Other objects are left to the task's view of them."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        return value
    if depth > 8:
        return None
    if isinstance(value, list | tuple):
        return [each if type(each) is str else _plain(each, depth + 1) for each in value]
    if isinstance(value, Mapping | set | frozenset):
        members = value.items() if isinstance(value, Mapping) else value
        return sorted(ascii(_plain(each, depth + 1)) for each in members)
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, Example):
        return _plain(value.label, depth + 1)
    return _plain(value.tolist(), depth + 1) if hasattr(value, "tolist") else None
