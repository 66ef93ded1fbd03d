"""Refusing a task that would ignore what it is given."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from l2s.data.dataset import Dataset
from l2s.errors import L2SError
from l2s.features.vectors import Encoded, sentence_of, with_sentence
from l2s.graph import audit
from l2s.task import Task
from l2s.training.trainer import Trainer


def require_reader(task: Task, y: object) -> None:
    if y is not None and task.prepare is None and task.setup is None:
        raise L2SError(
            "the task has no `prepare`, so it would never see y; give it a `prepare(x, y)`, "
            "or leave y out if the items carry their own labels"
        )


def require_use(trainer: Trainer, data: Dataset, what: str) -> None:
    """Its features must change with the sentences' vectors, which come from `what`, and with their extras."""
    pairs = list(islice(data, audit.FIRST_ITEMS))

    def fingerprint(changed: Callable[[Encoded], Encoded]) -> int:
        others = [(with_sentence(x, changed(sentence_of(x))), labels) for x, labels in pairs]
        return trainer.copy().survey(trainer.prepared(enumerate(others)), partial=True)

    if not (usual := fingerprint(lambda sentence: sentence)):
        return
    first: Any = sentence_of(pairs[0][0])
    if first.vectors is not None and usual == fingerprint(lambda x: Encoded(x, np.zeros_like(x.vectors), x.extras)):
        raise L2SError(f"the task ignores {what}; make its features with `Templates`, or from `x.vectors`")
    if first.extras and usual == fingerprint(lambda x: Encoded(x, x.vectors)):
        raise L2SError("the task ignores lexicons, columns and templates, since no `Templates` read its sentences")
