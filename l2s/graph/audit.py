"""Spot checks that a task's function is repeatable and keeps its promises.

They only add runs: the graph compares every run with its records, and raises the error.
"""

from random import Random

from l2s.graph.budget import AUDIT_STEPS
from l2s.graph.policies import REFERENCE, Policy, Scripted, Uniform
from l2s.graph.records import Records
from l2s.graph.rollin import RollIn, replay, resume

FIRST_ITEMS = 8
ONE_IN = 256


def is_due(items_seen: int, random: Random) -> bool:
    """Whether to audit the next item: the first few, then a sample."""
    return random.random() * ONE_IN < 1 or items_seen < FIRST_ITEMS


def check_repeats(graph: Records) -> None:
    """Follow the reference again: from the start, and from copies of any state that the function hands over."""
    resume(graph, RollIn(graph, REFERENCE))


def check_inferences(graph: Records) -> None:
    """Follow a random path. Where edges are inferred few runs merge, and a false promise shows only where they do."""
    if graph.infers:
        replay(graph, Uniform(0), reads_loss=False, reads_oracle=False)


def check_merges(graph: Records, path: RollIn, policies: dict[int, Policy]) -> None:
    """Run roll-outs again, one at a time and to their end, where merging had cut them short."""
    if not any(node.merges for node in path.nodes):
        return
    deviations = [(step, option) for step in policies for option in range(path.nodes[step].size)]
    affordable = max(2, AUDIT_STEPS // len(path.nodes))
    for step, option in Random(graph.item).sample(deviations, min(affordable, len(deviations))):
        replay(graph, Scripted([*path.options[:step], option], policies[step]))
