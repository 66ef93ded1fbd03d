"""The default: learn from the oracle, and spend roll-outs where they would change the lesson."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from l2s.algorithms.base import Epoch, State
from l2s.algorithms.families.caching import Caching
from l2s.algorithms.families.mixtures import PolicyName, mixture
from l2s.algorithms.lols import LOLS
from l2s.algorithms.prices import Prices, merged
from l2s.graph import Graph
from l2s.graph.audit import check_merges
from l2s.graph.policies import REFERENCE, Policy
from l2s.graph.record import Record
from l2s.graph.rollin import RollIn, loss_of
from l2s.graph.rollouts import RollOuts

Lessons = dict[int, tuple[float, dict[int, float] | None]]
"""By step: what a mistake costs, and the options that cost otherwise."""

Wish = tuple[float, float, int, int, int]
"""For a roll-out: its allowance, its rank among those with the same, and the contest."""

# Allowances, in steps of roll-outs for each step of a roll-in. All draw on one account.
EVEN, ROUTINE, NOVEL, URGENT = 0.125, 1, 1.5, 3

FAMILIAR = 3  # measurements of a kind of mistake
SURPRISE = 4  # times the expected loss
EVIDENCE = 20  # probes that showed some regret, by the latest of which the oracle is judged
PLAIN = 6  # so few will do, if at each the oracle did no better than the learner
POOR = 1 / 3  # of the learner's regret, if the oracle's is as much
NEAR = 1 / 2  # of the reference's loss, if the learner loses no more than so much more


@dataclass(frozen=True)
class Auto(Caching):
    """DAgger with measured costs while the oracle proves good, and LOLS where it proves poor or has no opinion."""

    needs_loss: ClassVar[bool] = False

    def train(self, graph: Graph, epoch: Epoch) -> RollIn:
        state = epoch.state
        if not state:
            state.update(earned=0, spent=0, prices={}, losses=(0.0, 0.0), regrets=[], found=[])
        graph, is_poor = epoch.cache.take(graph, Graph) or graph, "poor" in state["found"]
        beta = 0 if is_poor or "uneven" in state["found"] else 0.5 ** (epoch.number + 1)
        path = RollIn(graph, mixture(beta, epoch.random), with_costs=True)
        state["earned"] += len(path)
        _note(state, "gains", path.total < 0)
        _note(state, "oracle", path.has_oracle)
        with graph.program.classifiers.backbone.resting():
            least = path.total if not path.strays() else loss_of(graph, REFERENCE)
            is_perfect = least == 0 and "gains" not in state["found"]
            if not path.has_oracle or (is_poor and not is_perfect):
                rollouts = _roll_out(graph, path, path.has_choice, epoch)
            else:
                rollouts, lessons = None, _price_mistakes(graph, path, path.total - least, epoch)
                lessons |= _fill_silences(graph, path, epoch)
                if not is_perfect and _has_caught_up(state, least, path.total):
                    _probe(graph, path, epoch)
        if rollouts is None:
            path.teach(lessons, Prices(state["prices"]).usual)
        else:
            rollouts.learn()
            epoch.cache.offer(graph, graph, self.megabytes)
        return path

    def findings(self, state: State) -> str | None:
        found = state.get("found", ())
        if "oracle" not in found:
            return "there is no oracle, so every action is rolled out"
        if "poor" in found:
            return "the oracle can often be beaten, so every action is rolled out wherever it leaves a loss"
        news = "the oracle is good, so it is imitated; "
        if "uneven" in found:
            news += "mistakes differ in cost, which sampled roll-outs measure"
        else:
            news += "mistakes cost alike, which a few roll-outs keep checking"
        return news + "; where it has no opinion, every action is rolled out" * ("silent" in found)

    def merge(self, before: Mapping[str, Any], shards: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
        if not (shards := [shard for shard in shards if shard]):
            return before
        return {
            **{
                name: sum(shard[name] for shard in shards) - (len(shards) - 1) * before.get(name, 0)
                for name in ("earned", "spent")
            },
            "prices": merged(before.get("prices", {}), [shard["prices"] for shard in shards]),
            "losses": shards[0]["losses"],
            "regrets": max((shard["regrets"] for shard in shards), key=len),
            "found": sorted({finding for shard in shards for finding in shard["found"]}),
        }


def _note(state: State, finding: str, holds: bool) -> None:
    """A finding stands for the rest of training."""
    if holds and finding not in state["found"]:
        state["found"].append(finding)


def _affords(state: State, allowance: float, steps: float) -> bool:
    """Spend so many steps, if the account is not overdrawn. The count does not depend on the clock or on any cache."""
    if state["spent"] > allowance * state["earned"]:
        return False
    state["spent"] += steps
    return True


def _policies(steps: list[int], epoch: Epoch, rollout: PolicyName) -> dict[int, Policy]:
    return dict(zip(steps, LOLS(rollout=rollout).rollout_policies(epoch, len(steps)), strict=True))


def _roll_out(graph: Graph, path: RollIn, steps: list[int], epoch: Epoch, rollout: PolicyName = "mix") -> RollOuts:
    """Every option of some steps."""
    policies = _policies(steps, epoch, rollout)
    if graph.audited:
        check_merges(graph, path, policies)
    return RollOuts(graph, path, policies)


def _fill_silences(graph: Graph, path: RollIn, epoch: Epoch) -> Lessons:
    """Roll out the steps with no oracle: all, once one has been seen to matter. Steps that have no label never do."""
    state, steps = epoch.state, path.silent()
    if steps and "silent" not in state["found"]:
        step = epoch.random.choice(steps)
        steps = [step] * _affords(state, NOVEL, path.nodes[step].size * len(path))
    found = _roll_out(graph, path, steps, epoch).costs() if steps else {}
    _note(state, "silent", any(min(costs) < max(costs) for costs in found.values()))
    return {step: (0, dict(enumerate(costs))) for step, costs in found.items()}


def _has_caught_up(state: State, least: float, loss: float) -> bool:
    """Whether the learner has lately done nearly as well as the reference. Until then, imitation has more to teach."""
    fading = 1 - 1 / EVIDENCE
    theirs, ours = state["losses"] = fading * state["losses"][0] + least, fading * state["losses"][1] + loss
    return bool(ours - theirs <= NEAR * abs(theirs))


def _probe(graph: Graph, path: RollIn, epoch: Epoch) -> None:
    """Roll out one step in full, and compare what the oracle loses there with what the learner does."""
    state, losses = epoch.state, path.losses
    if not (steps := [step for step in path.has_choice if path.nodes[step].has_oracle]):
        return
    step = epoch.random.choice([step for step in steps if losses[step] > 0 and step + 1 < len(path)] or steps)
    node, regrets = path.nodes[step], state["regrets"]
    if (len(regrets) == EVIDENCE or epoch.number) and not _affords(state, URGENT, node.size * len(path)):
        return
    costs = _roll_out(graph, path, [step], epoch, "reference").costs()[step]
    oracle, learner = min(costs[option] for option in node.good_options or ()), costs[node.leaders(1)[0]]
    if max(oracle, learner) > min(costs):
        regrets = state["regrets"] = [*regrets, (oracle - min(costs), learner - min(costs))][-EVIDENCE:]
    if len(regrets) == EVIDENCE or (len(regrets) >= PLAIN and all(theirs >= ours for theirs, ours in regrets)):
        oracle, learner = map(sum, zip(*regrets, strict=True))
        _note(state, "poor", oracle > POOR * learner)


def _price_mistakes(graph: Graph, path: RollIn, excess: float, epoch: Epoch) -> Lessons:
    """Each contest counts by what its best wrong option costs: as rolled out, if that can be afforded, or as usual."""
    state, prices, nodes, contests = epoch.state, Prices(epoch.state["prices"]), path.nodes, path.contests()
    costs: dict[int, float] = {}
    gains: dict[int, dict[int, float]] = {}  # the wrong options that did better than the oracle
    wishes, expected = [], 0.0
    for step, right, wrong in contests:
        count, costs[step] = prices.of(nodes[step], right, wrong)
        expected += costs[step] * (path.options[step] == wrong)
        allowance = NOVEL if count < FAMILIAR else ROUTINE if "uneven" in state["found"] else EVEN
        wishes.append((allowance, epoch.random.random(), step, right, wrong))
    if excess > SURPRISE * expected:
        losses, taken = path.losses, path.options
        wishes = [
            (URGENT, losses[step], step, right, wrong)
            if wrong == taken[step]
            else (allowance, rank, step, right, wrong)
            for allowance, rank, step, right, wrong in wishes
        ]
    if chosen := _grant(graph, path, wishes, epoch):
        # Where all mistakes cost the reference alike, learned roll-outs would add only noise.
        policies = _policies(list(chosen), epoch, "mix" if "uneven" in state["found"] else "reference")
        rollouts = RollOuts(graph, path, policies, None, lambda node: chosen[node.step])
        for step, found in rollouts.costs().items():
            right, *others = chosen[step]
            for wrong in others:
                _record(state, nodes[step], right, wrong, found[wrong] - found[right])
            if (cost := found[others[0]] - found[right]) > 0:
                costs[step] = cost
            elif cost < 0:
                gains[step] = {others[0]: cost}
    if "uneven" not in state["found"]:
        return {}
    return {
        step: (costs[step], prices.unlike(nodes[step], right, costs[step]) | gains.get(step, {}))
        for step, right, _ in contests
    }


def _grant(graph: Graph, path: RollIn, wishes: list[Wish], epoch: Epoch) -> dict[int, list[int]]:
    """By step, the options to roll out: the right one, the wrong one, and one more to explore."""
    chosen: dict[int, list[int]] = {}
    for allowance, _, step, right, wrong in sorted(wishes, reverse=True):
        options = list(dict.fromkeys([right, wrong, epoch.random.randrange(path.nodes[step].size)]))
        is_free = chosen and graph.merges  # the same few runs then serve every step
        if not _affords(epoch.state, allowance, 0 if is_free else len(options) * len(path)):
            break
        chosen[step] = options
    return chosen


def _record(state: State, node: Record, right: int, wrong: int, cost: float) -> None:
    prices = Prices(state["prices"])
    if not node.likes(wrong):
        usual = prices.usual(node.learner)
        _note(state, "uneven", cost > 0 and usual is not None and not math.isclose(cost, usual, rel_tol=1e-6))
        prices.add(node, right, wrong, cost)
