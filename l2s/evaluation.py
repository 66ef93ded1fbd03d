"""Scoring a trained task on labelled items."""

import math
from typing import Any

from l2s.decoding.decoder import Decoder
from l2s.errors import L2SError
from l2s.items import paired
from l2s.search.audit import FIRST_ITEMS
from l2s.search.graph import Graph
from l2s.search.policies import LEARNED, Scripted
from l2s.search.search import Program
from l2s.search.walks import Path
from l2s.trainer import Report, Trainer


class Evaluation:
    """Labelled items, prepared once and scored as often as needed."""

    def __init__(self, trainer: Trainer, X: list[Any], y: list[Any] | None, decoder: Decoder) -> None:
        if not X:
            raise L2SError("there are no items to evaluate on")
        trainer.require_labels(y)
        self.trainer, self.decoder, self.gold = trainer, decoder, X if y is None else y
        # A search runs on the items without their labels, which could otherwise sway what it merges.
        self.examples = self.unlabelled = [examples for _, examples in trainer.prepared(paired(X, y))]
        if decoder.beam != 1 and y is not None:
            self.unlabelled = [examples for _, examples in trainer.prepared(paired(X, None))]

    def scores(self, program: Program) -> dict[str, Any]:
        """The mean loss, and the task's own metrics."""
        report, outputs, agreed = Report(), [], True
        program.declared_loss = False
        for item, examples in enumerate(self.examples):
            policy = LEARNED
            if self.decoder.beam != 1:
                graph = Graph(program, self.unlabelled[item], item, item < FIRST_ITEMS)
                policy = Scripted(next(self.decoder.paths(graph))[1], LEARNED)
            path = Path(Graph(program, examples, item), policy)
            report.add(path)
            outputs.append(path.output)
            if agreed and not program.declared_loss:
                agreed = all(not node.advised or node.likes(path.options[node.step]) for node in path.nodes)
        if report.decisions and self.trainer.advised and not report.advised:
            raise L2SError("the labels are missing: no decision had an oracle, though in training they did")
        # A task may declare only its mistakes, so silence means no loss only if there were none.
        known = program.declared_loss or agreed
        if not known and self.trainer.task.metrics is None:
            raise L2SError("there is nothing to score: the task never calls `search.loss`, and has no `metrics`")
        loss = report.loss / report.items if known else math.nan
        return {"loss": loss, **self.trainer.task.scores(self.gold, outputs)}
