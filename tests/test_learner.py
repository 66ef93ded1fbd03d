import pickle
import random
from collections import defaultdict

import numpy as np
import pytest
from formulas import BIAS_KEY, context_keys, keys_of, rows_of, total
from toys import classify, sentences, tag

import l2s
from l2s.learners.classifiers import Classifiers
from l2s.learners.linear import weights


@pytest.fixture(params=weights.variants())
def variant(request):
    weights.use_variant(request.param)
    yield
    weights.use_variant(weights.variants()[-1])


class NumpyLearner:
    """The duel, AdaGrad, the average and the nudges of `partial_fit`, as docs/learner.md defines them."""

    def __init__(self, actions, settings):
        self.settings, self.rows, self.scales, self.ticks = settings, {}, {}, 0
        self.typical = {}
        self.zeros = lambda: np.zeros((3, actions))

    def learn(self, features, label):
        scores = sum(self.rows.get(key, self.zeros())[0] * value for key, value in features)
        handicap = np.exp(-self.settings.margin)
        top, odds = scores.argmax(), np.exp(scores - scores.max())
        odds[odds < 0.05 * np.exp(-self.settings.margin - 4)] = 0
        shares = odds / (odds.sum() - (1 - handicap) * odds[label])
        gradient = (
            np.where(shares > 0.05, shares, 0)
            if top == label
            else np.eye(len(odds))[top] / (1 + handicap * odds[label])
        )
        gradient[label] = 0
        gradient[label] = -gradient.sum()
        self.ticks += 1
        if not gradient.any():
            return
        valued = any(value != 1 for _, value in features)
        units = {key: self.unit(key, abs(value)) if valued else 1 for key, value in features}
        relative = {key: np.clip(value / units[key], -1, 1) for key, value in features}
        norm = np.sqrt(max(1, sum(value**2 for value in relative.values())))
        for key, value in relative.items():
            row, slope = self.rows.setdefault(key, self.zeros()), gradient * value
            row[1] += slope**2
            change = -self.settings.rate / norm / units[key] * slope / np.sqrt(row[1] + self.settings.damping)
            change *= 1 + 2 * valued * abs(row[0]) * units[key]
            row[0] += change
            row[2] += (self.ticks - 1) ** 2 * change * row[1] / (row[1] + 4)

    def unit(self, key, magnitude):
        row, scale = self.rows.setdefault(key, self.zeros()), self.scales.get(key, magnitude)
        typical, count = self.typical.get(key, (np.float32(0), 0))
        self.scales[key] = scale if count >= 8 and magnitude > 16 * typical else max(scale, magnitude)
        row *= (scale / self.scales[key]) ** np.array([[1], [2], [1]])
        old, new, count = typical.view(np.int32), np.float32(magnitude).view(np.int32), min(count + 1, 32)
        self.typical[key] = np.int32(old + int((new - old) / count)).view(np.float32), count
        return min(self.scales[key], 16 * self.typical[key][0])

    def correct(self, features, bias, label):
        averaged = {key: row[0] - row[2] / self.ticks**2 for key, row in self.rows.items()}
        scores = sum(averaged.get(key, self.zeros()[0]) * value for key, value in features + bias)
        if (top := scores.argmax()) != label:
            amount = ((scores[top] - scores[label]) / 2 + 1) / 2
            novelty = {key: (1 + self.rows.get(key, self.zeros())[1].sum()) ** -2 for key, x in features if x == 1}
            for key, each in novelty.items():
                if (share := each / (sum(novelty.values()) + 32**-2)) > 1e-3:
                    self.rows.setdefault(key, self.zeros())[0, [label, top]] += share * amount * np.array([1, -1])


@pytest.mark.parametrize("actions", [2, 9, 70, 300])
@pytest.mark.parametrize("valued", [False, True])
def test_kernels_equal_numpy(variant, actions, valued):
    task = l2s.task(actions=range(actions), history=0)(classify.function)
    model, judge = l2s.Model(task, "exactimitation"), NumpyLearner(actions, l2s.Linear())
    rng = random.Random(0)
    sizes = [1, 150, *rng.sample(range(2, 150), 58)]  # equal sizes make equal steps, and rounding would break the ties
    items = [({f"f{n}": 1 for n in rng.sample(range(300), k)}, rng.randrange(actions)) for k in sizes]
    model.partial_fit(items)
    if valued:
        state = model.state(resumable=True)
        state["trainer"]["heads"][0][2]["weights"]["centre"] = (99, [])  # nothing is to be centred
        model = l2s.Model.restore(task, state)
        more = [({f"v{name}": rng.uniform(-9, 9) for name in features}, label) for features, label in items * 2]
        model.partial_fit(more)
        items += more
    for features, label in items:
        judge.learn(keys_of(features) + context_keys([], 0), label)
        judge.correct(keys_of(features), context_keys([], 0), label)

    rows = rows_of(model.state(resumable=False)["trainer"]["heads"][0][2], actions)
    assert rows.keys() - {None} == judge.rows.keys()
    for key, row in judge.rows.items():
        np.testing.assert_allclose(rows[key], row[0] - row[2] / judge.ticks**2, rtol=1e-3, atol=1e-4)
    for features, label in items[-10:]:
        scores = list(model.trace((features, label))[0].scores.values())
        np.testing.assert_allclose(scores, total(rows, keys_of(features) + context_keys([], 0)), atol=1e-5)


def test_variants_give_one_model(tmp_path):
    files = []
    for name in weights.variants():
        weights.use_variant(name)
        l2s.Model(tag).fit(*sentences(50)).save(tmp_path / name, resumable=True)
        files.append((tmp_path / name).read_bytes())
    assert len(set(files)) == 1


@l2s.task(history=0)
def gamble(search, costs):
    action = search.predict(["same"], allowed=range(len(costs)))
    search.loss(costs[action])
    return action


@pytest.mark.parametrize("loss", ["duel", "regression"])
@pytest.mark.parametrize("unit", [1, 1e-4, 1e5])
@pytest.mark.parametrize(
    "outcomes",
    [
        [(20, 0)] + [(0, 1)] * 4,  # a miss is rarer than a false alarm, but dearer
        [(2, 0)] + [(0, 1)] * 4,
        [(0, 4, 10), (10, 4, 0)],  # the best action is never the cheapest
        [(0, 6, 10), (10, 6, 0), (0, 6, 10)],
        [(0, 0, 1), (1, 0, 0), (0, 0, 1), (1, 0, 0), (0, 1, 1), (1, 1, 0)],  # ties
        [(1, 0, 1000), (1, 0, 1000), (0, 1, 1000)],  # one action is out of the question
    ],
)
def test_the_least_expected_cost_wins(outcomes, unit, loss):
    X = [[cost * unit for cost in costs] for costs in outcomes] * 100
    model = l2s.Model(gamble, learner=l2s.Linear(loss)).fit(X)
    assert model.predict(X[:1]) == [np.mean(outcomes, axis=0).argmin()]


def test_the_least_expected_cost_wins_in_random_gambles():
    rng = np.random.default_rng(0)
    for _ in range(30):
        outcomes = rng.exponential(size=(4, 5)) ** 2
        [action] = l2s.Model(gamble).fit(outcomes.tolist() * 200).predict([outcomes[0]])
        means = outcomes.mean(axis=0)
        assert means[action] <= means.min() + 0.02 * outcomes.std()


@pytest.mark.parametrize("form", [np.array, lambda row: {str(i): value for i, value in enumerate(row)}])
def test_units_and_origins_of_dense_features_do_not_matter(form):
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(1500, 8))
    labels = (raw @ rng.normal(size=(8, 3))).argmax(axis=1)
    unscaled = (raw + rng.choice([0, 300], 8)) * 10.0 ** rng.integers(-6, 7, 8)
    items = [(form(row), label) for row, label in zip(unscaled, labels, strict=True)]
    assert l2s.Model(classify).fit(items[:1000]).evaluate(items[1000:])["loss"] < 0.06


def test_weight_tips_the_balance():
    @l2s.task
    def run(search, item):
        return search.predict(["same"], oracle=item[0], weight=item[1])

    X = [("common", 1)] * 60 + [("heavy", 5)] * 30 + [("ignored", 0)] * 200
    assert l2s.Model(run, "dagger").fit(X).predict(X[:1]) == ["heavy"]


def test_the_action_set_can_outgrow_the_rows():
    model = l2s.Model(classify, "dagger")
    items = [([f"name={n}", f"again={n}"], n) for n in range(700)]
    for end in (3, 100, 700, 700, 700, 700, 700, 700):
        model.partial_fit(items[:end])
    assert model.predict(items) == list(range(700))


class NumpySummer(NumpyLearner):
    """The summed step of docs/learner.md. A row is its features, its history keys and a gradient by action."""

    def step(self, rows, has_bias=True):
        self.ticks += 1
        examples, contexts, terms = defaultdict(float), defaultdict(float), defaultdict(list)
        lengths = defaultdict(int)
        for features, history, gradient in rows:
            examples[tuple(sorted(keys_of(features)))] += gradient
            for each in [*history, BIAS_KEY] if has_bias else []:
                contexts[each] += gradient
                lengths[each] = max(lengths[each], len(history))
        faint = 0.01 * has_bias
        examples = {each: row * (abs(row) > faint) for each, row in examples.items() if any(abs(row) > faint)}
        valued = any(value != 1 for example in examples for _, value in example)
        units = {name: self.unit(name, abs(x)) if valued else 1 for example in examples for name, x in example}
        norms = []
        for example, row in examples.items():
            relative = {name: np.clip(x / units[name], -1, 1) for name, x in example}
            norms.append(has_bias + sum(x**2 for x in relative.values()))
            for name, x in relative.items():
                terms[name].append((row, x, norms[-1]))
        for name, row in contexts.items():
            terms[name].append((row, 1, np.mean(norms) if name == BIAS_KEY else lengths[name]))
        for name, found in terms.items():
            slope = sum(row * x for row, x, _ in found)
            slope *= abs(slope) > max(1e-9, faint * min(abs(x) for _, x, _ in found))
            if slope.any():
                row, unit = self.rows.setdefault(name, self.zeros()), units.get(name, 1)
                pace = self.settings.rate / np.sqrt(max(1, *(norm for _, _, norm in found))) / unit
                row[1] += slope**2
                change = -pace * slope / np.sqrt(row[1] + self.settings.damping)
                change *= 1 + 2 * has_bias * (valued and (name in units or name == BIAS_KEY)) * abs(row[0]) * unit
                row[0] += change
                row[2] += (self.ticks - 1) ** 2 * change

    def check(self, classifier, actions):
        rows = rows_of(classifier.scorer.state(False), actions)
        assert rows.keys() - {None} == {name for name, row in self.rows.items() if row.any()}
        for name in rows.keys() - {None}:
            row = self.rows[name]
            np.testing.assert_allclose(rows[name], row[0] - row[2] / self.ticks**2, rtol=1e-3, atol=1e-4)


def new_classifier(actions, centred=True, **settings):
    """A multiclass classifier, or with no actions a ranker."""
    state = l2s.Linear().build().state(True)
    if not centred:
        state["weights"]["centre"] = (99, [])
    return Classifiers().add("a", actions and range(actions), l2s.Linear(**settings).build(state))


def random_rows(rng, actions, valued):
    """Rows that share examples, features and history keys, with gradients of which some are zero and some faint."""
    examples = [
        {f"f{n}": rng.uniform(-9, 9) if valued else 1 for n in rng.choice(200, rng.integers(1, 60), replace=False)}
        for _ in range(6)
    ]
    rows = []
    for n in rng.integers(6, size=15):
        gradient = np.zeros(actions)
        gradient[rng.integers(actions, size=3)] = rng.normal(size=3) * [1, 1, 0.003]
        rows.append((examples[n], [2 * int(each) + 1 for each in rng.integers(5, size=rng.integers(3))], gradient))
    return rows


def step(classifier, rows, **keywords):
    batch, contexts, gradients = zip(*rows, strict=True)
    classifier.step(batch, gradients, contexts=contexts, **keywords)


@pytest.mark.parametrize("actions", [2, 9, 70, 1000])
@pytest.mark.parametrize("valued", [False, True])
def test_summed_steps_equal_numpy(variant, actions, valued):
    rng, classifier = np.random.default_rng(0), new_classifier(actions, centred=False)
    judge = NumpySummer(actions, l2s.Linear())
    for _ in range(8):
        rows = random_rows(rng, actions, valued)
        allowed = rng.permutation(actions)[: max(2, actions - rng.integers(3))]
        step(classifier, [(*row[:2], row[2][allowed]) for row in rows], actions=allowed.tolist())
        judge.step([(*row[:2], row[2] * np.isin(range(actions), allowed)) for row in rows])
    judge.check(classifier, actions)


@pytest.mark.parametrize("valued", [False, True])
def test_summed_steps_of_candidates_equal_numpy(variant, valued):
    rng, ranker, judge = np.random.default_rng(0), new_classifier(None, centred=False), NumpySummer(1, l2s.Linear())
    for _ in range(8):
        rows = [(features, [], gradient) for features, _, gradient in random_rows(rng, 1, valued)]
        decisions = [rows[:4], rows[4:9], rows[9:]]
        ranker.step([[row[0] for row in each] for each in decisions], [[r[2][0] for r in each] for each in decisions])
        judge.step(rows, has_bias=False)
    judge.check(ranker, 1)


@pytest.mark.parametrize("weight", [1, 0.3, 1e-5, 123456.7])
@pytest.mark.parametrize("shared", [1, 2.7])
@pytest.mark.parametrize("settings", [{}, {"dropout": 0.5}, {"admission": 0.5}])
def test_what_two_paths_share_cancels(weight, shared, settings):
    classifier, good, bad = new_classifier(3, **settings), np.array([0, -1, 0]), np.array([0, 1, 0])
    rows = [({"shared": shared, f"good {n}": 1}, [11], good) for n in range(30)]
    rows += [({"shared": shared, f"bad {n}": 1}, [11], bad) for n in range(30)]
    rows += [(["both"], [13], good)] * 7 + [(["both"], [15], bad)] * 7
    step(classifier, rows, weights=[weight] * len(rows))
    found = rows_of(classifier.scorer.state(True), 3).keys()
    assert len(found) > 10 and {13, 15} <= found
    assert not found & {11, BIAS_KEY, *dict(keys_of({"shared": shared})), *dict(keys_of(["both"]))}


def test_a_feature_that_cancels_keeps_its_squares():
    classifiers = new_classifier(2), new_classifier(2)
    for classifier, shared in zip(classifiers, ("shared", "other"), strict=True):
        classifier.step([["shared"]], [[1, -1]])
        classifier.step([[shared, "a"], [shared, "b"]], [[5, -5], [-5, 5]])
        classifier.step([["shared"]], [[1, -1]])
    assert classifiers[0].scores([["shared"]]) == classifiers[1].scores([["shared"]])


@pytest.mark.parametrize("valued", [False, True])
def test_the_order_of_pushes_does_not_matter(valued):
    rng, classifiers = np.random.default_rng(0), [new_classifier(20, centred=False) for _ in range(2)]
    for _ in range(3):
        rows = random_rows(rng, 20, valued)
        step(classifiers[0], rows)
        step(classifiers[1], [rows[i] for i in rng.permutation(len(rows))])
    one, other = (rows_of(each.scorer.state(True), 20) for each in classifiers)
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_allclose(one[name], other[name], rtol=1e-4, atol=1e-6)


def test_each_summed_step_drops_other_features():
    classifier, features, counts = new_classifier(2, dropout=0.5), [f"f{n}" for n in range(200)], []
    for _ in range(20):
        classifier.step([features], [[1, -1]])
        counts.append(len(rows_of(classifier.scorer.state(True), 2).keys() & dict(keys_of(features))))
    assert 70 < counts[0] < 130 and counts[-1] == 200


def test_variants_give_one_summed_model():
    states = []
    for name in weights.variants():
        weights.use_variant(name)
        rng, classifier = np.random.default_rng(0), new_classifier(70)
        for valued in [False, True] * 5:
            step(classifier, random_rows(rng, 70, valued))
        states.append(pickle.dumps(classifier.scorer.state(True)))
    assert len(set(states)) == 1
