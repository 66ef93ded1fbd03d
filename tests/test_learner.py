import random

import numpy as np
import pytest
from formulas import context_keys, keys_of, rows_of, total
from toys import classify, sentences, tag

import l2s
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
