import pytest
from test_parsing import check_forks

import l2s
from l2s.formats import conll04
from l2s.tasks import relations
from l2s.tasks.relations.state import State
from l2s.tasks.relations.task import prepare, relation_scores

PAIRS = [(person, place) for person in ("Ann", "Bob", "Eve") for place in ("Oslo", "Lima", "Rome")]
ENDS = [(0, 1), (2, 3)]
ITEMS = [
    *((([who, "inhabits", where], ENDS), (["Peop", "Loc"], [(0, 1, "Live_In")])) for who, where in PAIRS),
    *((([where, "houses", who], ENDS), (["Loc", "Peop"], [(1, 0, "Live_In")])) for who, where in PAIRS),
    *((([who, "dislikes", where], ENDS), (["Peop", "Loc"], [])) for who, where in PAIRS),
    ((["Nothing"], []), ([], [])),
]
X, Y = map(list, zip(*ITEMS, strict=True))


@pytest.fixture(scope="module")
def model():
    return l2s.Model(relations).fit(X, Y)


@pytest.mark.parametrize("algorithm", ["dagger", "lols"])
def test_it_learns_types_and_directions_and_is_saved(algorithm, tmp_path):
    l2s.Model(relations, algorithm).fit(X, Y).save(tmp_path / "model")
    assert l2s.load(tmp_path / "model").predict(X) == Y


def test_types_rule_out_relations_that_training_never_saw(model):
    assert set(model.setup) == {("Peop", "Loc"), ("Loc", "Peop")}
    assert model.predict([(["Ann", "inhabits", "Bob"], ENDS)]) == [(["Peop", "Peop"], [])]


def test_the_loss_counts_wrong_types_and_missed_and_spurious_relations(model):
    assert model.evaluate(X[:1], [(["Org", "Loc"], [(1, 0, "Owns")])])["loss"] == 3


def test_a_wrong_type_also_costs_the_relation_that_it_rules_out(model):
    assert model.trace(X[0], Y[0])[0].costs == {"Peop": 0, "Loc": 2}


def test_a_relation_needs_its_type_and_direction():
    gold = [(["A", "B", "B"], [(0, 1, "r"), (0, 2, "r"), (1, 2, "s")])]
    scores = relation_scores(gold, [(["A", "A", "B"], [(0, 1, "r"), (2, 0, "r")])])
    assert (scores["entity_f1"], scores["relation_f1"]) == (2 / 3, 0.4)
    assert scores["relations"]["r"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "count": 2}


@pytest.mark.parametrize(
    "mentions, labels, message",
    [
        ([(0, 9)], (["Loc"], []), "not a span"),
        (ENDS, (["Loc"], []), "1 types for 2 mentions"),
        (ENDS, (["Loc", "Loc"], [(0, 2, "r")]), "two of the 2 mentions"),
    ],
)
def test_a_mistake_names_its_item(mentions, labels, message):
    with pytest.raises(l2s.L2SError, match=f"item 1: .*{message}"):
        l2s.Model(relations).fit([X[0], (X[0][0], mentions)], [Y[0], labels])


def test_conll04(data):
    def read(split):
        sentences = list(conll04.read(data / f"conll04/{split}.json.gz"))
        return [(s.words, s.mentions) for s in sentences], [(s.types, s.relations) for s in sentences]

    scores = l2s.Model(relations).fit(*read("train")).evaluate(*read("dev"))
    assert scores["entity_f1"] > 0.9
    assert scores["relation_f1"] > 0.65


def test_it_trains_and_predicts_with_a_beam():
    x, y = (["Ann", "of", "Oslo"], [(0, 1), (2, 3)]), (["Peop", "Loc"], [(0, 1, "Live_In")])
    assert l2s.Model(l2s.tasks.relations, beam=4).fit([x] * 3, [y] * 3).predict([x]) == [y]


def test_the_reach_comes_from_the_data_and_what_is_past_it_counts_as_loss():
    def ends_linked(count):
        x = [f"m{i}" for i in range(count)], [(i, i + 1) for i in range(count)]
        return [x], [(["First", *["Other"] * (count - 2), "Last"], [(0, count - 1, "Spans")])]

    X, y = ends_linked(50)
    model = l2s.Model(l2s.tasks.relations).fit(X, y)
    assert model.predict(X) == y
    X, y = ends_linked(120)
    [(types, links)] = model.predict(X)
    assert model.evaluate(X, [(types, y[0][1])])["loss"] == len({*links} ^ {*y[0][1]}) > 0


@pytest.mark.parametrize("has_gold", [True, False])
def test_a_fork_and_its_original_do_not_affect_one_another(model, has_gold):
    x = ["Ann", "inhabits", "Oslo"] * 10, [(at + i, at + i + 1) for at in range(0, 30, 3) for i in (0, 2)]
    y = ["Peop", "Loc"] * 10, [(0, 19, "Live_In"), *((i, i + 1, "Live_In") for i in range(0, 20, 2))]
    calls = check_forks(relations, prepare(x, y if has_gold else None), model.setup | {"reach": 5}, ["Peop", "Loc"])
    assert sum(call[0] == "link" for call in calls) > 20


@pytest.mark.parametrize("count", [2, 15, 16, 17, 256, 257])
def test_each_mention_keeps_its_own_relations(count):
    state, chain = State(), [(i, i + 1, "next") for i in range(count - 1)]
    for _ in range(count):
        state.add_type("Loc")
    state.finish_types()
    for relation in chain:
        state.add_relation(*relation)
    assert state.relations() == chain
    assert state.ties(count - 1) == ((), ((count - 2, "next"),))


def test_the_scorer_refuses_too_few_types():
    with pytest.raises(l2s.L2SError, match="1 types for 2 mentions"):
        l2s.tasks.relations.scores([(["A", "B"], [])], [(["A"], [])])
