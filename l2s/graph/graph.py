"""The search graph as Python sees it: a root, children, policies and paths.

A graph is read on demand, by running the task's function again. What has been read is kept in its `Records`.
"""

import math
import reprlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from l2s.errors import L2SError
from l2s.graph.build_lattice import build_lattice
from l2s.graph.lattice import Lattice
from l2s.graph.policies import LEARNED, REFERENCE, Scripted, Steered
from l2s.graph.record import Record
from l2s.graph.records import Records
from l2s.graph.rollin import RollIn
from l2s.learners.classifiers import Classifiers
from l2s.learners.scopes import within
from l2s.search.search import Program

Policy = Callable[["Node"], Any]


class Graph(Records):
    """All the ways in which a task's function can run on one item.

    >>> import l2s
    >>> model = l2s.Model(l2s.tasks.pos).fit([["we", "run"]] * 9, [["PRON", "VERB"]] * 9)
    >>> graph = model.graph(["we", "run"], ["PRON", "VERB"])
    >>> graph.root.actions, graph.root.oracle, graph.root.loss("VERB")
    (['PRON', 'VERB'], ['PRON'], 1.0)
    >>> graph.run(l2s.graph.learned).output
    ['PRON', 'VERB']
    >>> graph.run(l2s.graph.reference, forced={1: "PRON"}).loss
    1.0
    """

    # An item may have no labels, so runs read oracles and losses only once somebody has asked for one.
    _wants_oracles = _wants_losses = False
    _steered: Steered | None = None  # the run under way, if a Python policy steers it
    _first_options: list[int] | None = None

    @property
    def root(self) -> Node | None:
        """The first decision, or None if the function makes none."""
        return Node(self, self.origin, None, 0)._child(0)

    @property
    def classifiers(self) -> Classifiers:
        """The model's, by name. In training, an algorithm may add its own."""
        return self.program.classifiers

    def run(self, policy: Policy, forced: Mapping[int, Any] | None = None) -> Path:
        """Run the function once. It takes the actions that `forced` gives by step, and elsewhere follows `policy`."""
        forced = {} if forced is None else forced
        if not callable(policy) or not isinstance(forced, Mapping):
            raise L2SError("`run` takes a function from a node to an action, and a mapping of steps to actions")
        self._wants_oracles |= policy is reference
        if policy is reference or policy is learned:
            native = REFERENCE if policy is reference else LEARNED
            walk = self._walk(Steered(lambda record: _option(record, forced[record.step]), forced, native))
        else:
            self._steered = steered = Steered(self._steering(policy, forced), None, LEARNED)
            try:
                walk = self._walk(steered)
            finally:
                self._steered = None
        if unmet := [step for step in forced if step not in range(len(walk))]:
            raise L2SError(f"`forced` names step {unmet[0]!r}, but the run had {len(walk)} steps, counted from 0")
        if self._first_options is None:
            self._first_options = walk.options
        return Path(self, walk)

    def lattice(self, oracles: bool = False, losses: bool = False) -> Lattice:
        """Every decision at once, as arrays. The task's states must merge."""
        return build_lattice(self, oracles, losses)

    def under(self, scope: str, averaged: bool = False) -> Graph:
        """In training, the same item's graph under another set of weights, which any algorithm can then train."""
        program = Program(self.program.task, self.program.setup, within(self.classifiers, scope, averaged))
        program.usual_weight = self.program.usual_weight
        return Graph(program, self.examples, self.item, self.audited)

    def rollin(self) -> RollIn:
        """The path that a training report counts: that of the first `run`, or else the learned policy's."""
        return RollIn(self, Scripted(self._first_options or (), LEARNED))

    def learning(self) -> AbstractContextManager[Classifiers]:
        """Around an update. It gives the classifiers that learn."""
        return nullcontext(self.classifiers)

    def _walk(self, policy: Any) -> RollIn:
        return RollIn(self, policy, False, self._wants_losses, self._wants_oracles)

    def _read(self, options: list[int]) -> None:
        """Run along these options, and a little further, since the caller is likely to go on."""
        beyond = Scripted(options, REFERENCE if self._wants_oracles else LEARNED)
        self._walk(Steered(None, (), beyond, len(options) + len(options) // 8))

    def _steering(self, policy: Policy, forced: Mapping[int, Any]) -> Callable[[Record], int]:
        node, option = None, 0

        def steer(record: Record) -> int:
            nonlocal node, option
            node = Node(self, record, node, option)
            option = _option(record, forced[record.step] if record.step in forced else policy(node))
            return option

        return steer


class Node:
    """One decision. Two nodes are equal if they are one state, by whatever actions each was reached."""

    __slots__ = ("_graph", "_parent", "_record", "_via")

    def __init__(self, graph: Graph, record: Record, parent: Node | None, via: int) -> None:
        self._graph, self._record, self._parent, self._via = graph, record, parent, via

    def __repr__(self) -> str:
        return f"Node(step={self.step}, actions={self.actions})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other._graph is self._graph and other._record.state == self._record.state

    def __hash__(self) -> int:
        return hash(self._record.state)

    @property
    def step(self) -> int:
        """How many decisions came before."""
        return self._record.step

    @property
    def actions(self) -> list[Any]:
        """The allowed actions; for `choose`, the candidates' indices."""
        return [self._record.action(option) for option in range(self._record.size)]

    @property
    def oracle(self) -> list[Any]:
        """The actions that the reference would take. There are none if it has no opinion."""
        self._graph._wants_oracles = True
        if self._graph._steered is not None:
            self._graph._steered.read_oracle(self._record)
        if self._record.good_options is None:
            self._graph._read(self._route())
        return [self._record.action(option) for option in self._record.good_options or ()]

    def scores(self) -> dict[Any, float]:
        """Each action's score under the current weights. Higher is better, and a lone action scores 0."""
        return dict(zip(self.actions, self._record.option_scores(True), strict=True))

    def child(self, action: Any) -> Node | None:
        """The next decision after this action, or None if the function then returns."""
        return self._child(_option(self._record, action))

    def loss(self, action: Any) -> float:
        """The loss that is declared between this action and the next decision."""
        return self._loss(_option(self._record, action))

    def learn(self, costs: Mapping[Any, float]) -> None:
        """One update towards the cheaper actions. An action that `costs` leaves out plays no part in it."""
        if not isinstance(costs, Mapping):
            raise L2SError(f"`costs` is {costs!r:.60}; it must map actions to their costs")
        by_option = {_option(self._record, action): cost for action, cost in costs.items()}
        with self._graph.learning() as classifiers:
            self._record.update(by_option, classifiers)

    def _child(self, option: int) -> Node | None:
        edge = self._graph.edge(self._record, option)
        if edge is None or (edge[0] is not None and edge[0].size > 1 and not edge[0].fingerprint):
            edge = self._take(option)
        parent = None if self.step < 0 else self
        return None if edge[0] is None else Node(self._graph, edge[0], parent, option)

    def _loss(self, option: int) -> float:
        edge = self._graph.edge(self._record, option)
        if edge is None or math.isnan(edge[1]):
            self._graph._wants_losses = True
            edge = self._take(option)
        return edge[1]

    def _take(self, option: int) -> tuple[Record | None, float]:
        self._graph._read([] if self.step < 0 else [*self._route(), option])
        if (edge := self._graph.edge(self._record, option)) is None:
            raise L2SError("the function made other calls after the same actions. Is it random?")
        return edge

    def _route(self) -> list[int]:
        """The options that lead here."""
        node, options = self, []
        while node._parent is not None:
            options.append(node._via)
            node = node._parent
        return options[::-1]


class Path:
    """One whole run of the function."""

    def __init__(self, graph: Graph, walk: RollIn) -> None:
        self._graph, self._walk = graph, walk
        self.output: Any = walk.output
        """What the function returned."""

    def __repr__(self) -> str:
        return f"Path(actions={self.actions})"

    @cached_property
    def nodes(self) -> list[Node]:
        nodes: list[Node] = []
        for record, via in zip(self._walk.nodes, [0, *self.options], strict=False):
            nodes.append(Node(self._graph, record, nodes[-1] if nodes else None, via))
        return nodes

    @property
    def options(self) -> list[int]:
        """Each action's place among its node's `actions`."""
        return self._walk.options

    @cached_property
    def actions(self) -> list[Any]:
        return [record.action(option) for record, option in zip(self._walk.nodes, self.options, strict=True)]

    @cached_property
    def loss(self) -> float:
        """All that the run declared."""
        if self._walk.reads_loss:
            return self._walk.total
        self._graph._wants_losses = True
        return self._graph._walk(Scripted(self.options, LEARNED)).total


def learned(node: Node) -> Any:
    """The action that scores highest; the first of them in a tie."""
    scores = node.scores()
    return max(scores, key=scores.__getitem__)


def reference(node: Node) -> Any:
    """The oracle's action. The scores break its ties, and decide where it has no opinion."""
    scores = node.scores()
    return max(node.oracle or scores, key=scores.__getitem__)


def _option(record: Record, action: Any) -> int:
    if (option := record.option(action)) < 0:
        shown = reprlib.repr([record.action(each) for each in range(record.size)])
        raise L2SError(f"{action!r:.60} is not allowed at step {record.step}, where the actions are {shown}")
    return option
