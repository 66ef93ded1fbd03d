"""Scoring a trained task on labelled items."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Real
from random import Random
from typing import Any

from l2s.data.dataset import Dataset
from l2s.data.streams import derived
from l2s.decoding.chain import chain_of
from l2s.decoding.decoder import Decoder, ExactSearch
from l2s.errors import L2SError
from l2s.graph import Graph
from l2s.graph.audit import is_due
from l2s.graph.policies import LEARNED, REFERENCE, Scripted
from l2s.graph.records import Records
from l2s.graph.rollin import RollIn
from l2s.search.search import Program
from l2s.training.trainer import Report, Trainer


class Evaluation:
    """Labelled items to score on."""

    def __init__(self, trainer: Trainer, data: Dataset, decoder: Decoder) -> None:
        if data.is_held and not data.size:
            raise L2SError("there are no items to evaluate on")
        trainer.require_labels(data.y)
        self.trainer, self.decoder, self.data = trainer, decoder, data
        self._held: list[tuple[Any, Any, Any]] | None = None
        self._ideal: dict[str, Any] | None = None  # the reference's metrics

    def hold(self) -> Evaluation:
        """Prepare the items now, and once for all scorings, unless they are streamed."""
        self._held = list(self._prepared()) if self.data.is_held else None
        return self

    def scores(self, program: Program) -> dict[str, Any]:
        """The mean loss, and the task's own metrics."""
        means: dict[str, float] = {}
        gold, outputs = derived(self.data.X, partial(self._results, program, means))
        metrics = self.trainer.task.scores(gold, outputs)
        len(outputs)  # a stream is run to its end, even if no metric has done so
        return means | metrics

    def shortfall(self, program: Program, scores: dict[str, Any]) -> float:
        """What to choose an epoch by: its loss or, with none, how far a metric is from the reference's.

        That needs no word on whether high or low is good. The metric is the first F1, or else the first number.
        """
        if not math.isnan(scores["loss"]):
            return float(scores["loss"])
        if self._ideal is None:
            self._ideal = self.trainer.task.scores(*derived(self.data.X, partial(self._references, program)))
        names = [name for name, score in self._ideal.items() if isinstance(score, Real)]
        if not names:
            raise L2SError("`dev` cannot choose an epoch: call `search.loss`, or let `metrics` give a number")
        name = min(names, key=lambda name: not str(name).lower().endswith("f1"))
        return float(abs(scores[name] - self._ideal[name]))

    def _references(self, program: Program) -> Iterator[tuple[Any, Any]]:
        for item, (gold, examples, _) in enumerate(self._held or self._prepared()):
            yield gold, RollIn(Records(program, examples, item), REFERENCE).output

    def _prepared(self) -> Iterable[tuple[Any, Any, Any]]:
        """Each item's gold output, its examples, and those for a search: labels could sway what that merges."""
        prepare, setup = self.trainer.task.examples, self.trainer.setup
        for item, (x, y) in self.data.numbered():
            examples = prepare(x, y, setup, item)
            unlabelled = examples if self.decoder.is_greedy or y is None else prepare(x, None, setup, item)
            yield x if self.data.y is None else y, examples, unlabelled

    def _results(self, program: Program, means: dict[str, float]) -> Iterator[tuple[Any, Any]]:
        """Each gold output with the predicted one. At the end, `means` gets the loss and the search's figures."""
        report, agreed, random, figures = Report(), True, Random(0), defaultdict[str, float](float)
        program = Program(program.task, program.setup, program.classifiers, program.state)  # with no loss declared yet
        chain = chain_of(program) if self.decoder == ExactSearch() else None
        for item, (gold, examples, unlabelled) in enumerate(self._held or self._prepared()):
            policy = LEARNED
            if chain is not None:
                chain.best(unlabelled, item, options := list[int]())
                policy = Scripted(options, LEARNED)
            elif not self.decoder.is_greedy:
                graph = Graph(program, unlabelled, item, is_due(item, random))
                options, found = self.decoder.review(graph, Graph(program, examples, item))
                policy = Scripted(options, LEARNED)
                for name, figure in found.items():
                    figures[name] += figure
            report.add(path := RollIn(Records(program, examples, item), policy))
            for name, share in (path.shares or {}).items():
                figures[f"{name}_loss"] += share
            if agreed and not program.declared_loss:
                agreed = all(not node.has_oracle or node.likes(path.options[node.step]) for node in path.nodes)
            yield gold, path.output
        if report.decisions and self.trainer.has_oracle and not report.has_oracle:
            raise L2SError("the labels are missing: no decision had an oracle, though in training they did")
        # A task may declare only its mistakes, so silence means no loss only if there were none.
        known = program.declared_loss or agreed
        if not known and self.trainer.task.metrics is None:
            raise L2SError("there is nothing to score: the task never calls `search.loss`, and has no `metrics`")
        means["loss"] = report.loss / report.items if known else math.nan
        means |= {name: total / report.items for name, total in figures.items()}
