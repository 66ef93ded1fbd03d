import json
import pickle
import random
import re
import subprocess
import sys

import pytest
from stories import as_conllu, stories, story

import l2s
from l2s.formats import conll2012, corefud
from l2s.metrics import chain_scores
from l2s.structures.chains import Discourse
from l2s.tasks.coref.links import proposed
from l2s.tasks.coref.text import Text

TRAIN, (X, Y) = stories(60), stories(20, 1)
PROSE = "Barfenak sings .\n\nta Korlutia floods .\n\nvo sings .\n\nzu floods ."


@pytest.fixture(scope="module")
def model():
    return l2s.Model(l2s.tasks.coref).fit(*TRAIN)


def least(scores):
    return min(scores[each] for each in ("conll_f1", "type_f1", "mention_f1"))


def test_it_learns_a_languages_pronouns(model):
    assert model.setup["vocabulary"]["pronouns"] == {"vo", "zu"}
    scores = model.evaluate(X, Y)
    assert least(scores) > 0.95 and scores["loss"] == pytest.approx(scores["links_loss"] + scores["types_loss"])


@pytest.mark.parametrize("width", [1, 3, 5])
@pytest.mark.parametrize("has_spans", [True, False])
def test_with_less_input(model, width, has_spans):
    bare = [Discourse([token[:width] for token in x.tokens], x.starts, x.spans if has_spans else None) for x in X]
    assert least(chain_scores(Y, model.predict(bare))) > 0.9


def test_spans_are_kept_in_their_order(model):
    spans = random.Random(0).sample(X[0].spans, len(X[0].spans))
    [found] = model.predict([X[0]._replace(spans=spans)])
    assert [each[:2] for each in found] == spans and sorted(found) == model.predict(X[:1])[0]
    assert model.predict([X[0]._replace(spans=[]), Discourse([])]) == [[], []]


@pytest.mark.parametrize(
    "settings",
    [[each] for each in ("separate", "pipeline", "cyclic", "shared")] + [["joint", "sensitive"], ["joint", None]],
)
def test_each_architecture_and_pruner(settings, tmp_path):
    task = l2s.tasks.coreference(*settings)
    model = l2s.Model(task).fit(*stories(30))
    assert least(model.evaluate(X, Y)) > 0.9
    model.save(tmp_path / "model")
    assert l2s.load(tmp_path / "model", task).predict(X) == model.predict(X)


def test_it_is_stored_and_searched(model, tmp_path):
    model.save(tmp_path / "model")
    assert l2s.load(tmp_path / "model").predict(X) == pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)
    assert least(model.evaluate(X[:5], Y[:5], beam=3)) > 0.9


def test_it_learns_online():
    model = l2s.Model(l2s.tasks.coref).partial_fit(*TRAIN)
    assert least(model.evaluate(X, Y)) > 0.85
    renamed = [[each._replace(type=each.type.upper()) for each in mentions] for mentions in TRAIN[1]]
    assert {each.type for each in model.partial_fit(TRAIN[0], renamed).predict(X)[0]} == {"PERSON", "PLACE"}


def test_a_mention_has_a_bounded_number_of_antecedents_which_reach_any_distance(model):
    discourse, mentions = story(random.Random(0), 3000)
    proposals = proposed(Text(discourse, model.setup["vocabulary"]))
    assert max(map(len, proposals)) < 40 and max(i - min(each, default=i) for i, each in enumerate(proposals)) > 1000
    assert chain_scores([mentions], model.predict([discourse]))["conll_f1"] > 0.8


def titled(X, y):
    """Each name has two candidates, of which the one that spells it is right."""
    items, labels = [], []
    for x, mentions in zip(X, y, strict=True):
        texts = [" ".join(token[0] for token in x.tokens[start:end]) for start, end, *_ in mentions]
        names = {each.entity: text.split()[-1] for each, text in zip(mentions, texts, strict=True) if text[2:]}
        table = {text: sorted([text.split()[-1], "Jolak"]) for text in texts if text[2:]}
        items.append(x._replace(candidates=table))
        labels.append([each._replace(title=names[each.entity]) for each in mentions])
    return items, labels


@pytest.mark.parametrize("architecture", ["joint", "shared"])
def test_linking_reaches_pronouns_through_their_chains(architecture):
    model = l2s.Model(l2s.tasks.coreference(architecture)).fit(*titled(*stories(30)))
    assert model.evaluate(*titled(X, Y))["title_f1"] > 0.9
    assert {each.title for each in model.predict(X)[0]} == {None}


@pytest.mark.parametrize(
    "x, message",
    [
        (["a", "b"], "is a Discourse"),
        (Discourse(["a"], [0], [(0, 2)]), "not a span"),
        (Discourse(["a"], [1]), "sentences start"),
        (Discourse([("a", "X", "_", 5, "dep")]), "not a tree"),
        (Discourse([3]), "neither a word"),
    ],
)
def test_bad_documents(model, x, message):
    with pytest.raises(l2s.L2SError, match=message):
        model.predict([x])
    with pytest.raises(l2s.L2SError, match=message):
        l2s.Model(l2s.tasks.coref).fit([x], [[(0, 2 if "span" in message else 1, 0)]])


def test_annotate(model):
    [document] = model.annotate([PROSE + "\n\n<b> sings ."])
    chains = [[each.text for each in chain] for chain in document.chains]
    assert ["Barfenak", "vo"] in chains and ["ta Korlutia", "zu"] in chains
    assert "<b>" not in document._repr_html_() and "Korlutia" in document._repr_html_()


def command(folder, *arguments):
    run = subprocess.run([sys.executable, "-m", "l2s", *arguments], cwd=folder, text=True, capture_output=True)
    assert not run.returncode, run.stderr
    return run.stdout


def test_the_command_line(tmp_path):
    (tmp_path / "train.conllu").write_text(as_conllu(*TRAIN))
    (tmp_path / "gold.conllu").write_text(gold := as_conllu(X, Y))
    wrong = [[each._replace(entity=i, type="x") for i, each in enumerate(mentions)] for mentions in Y]
    (tmp_path / "wrong.conllu").write_text(as_conllu(X, wrong))
    (tmp_path / "none.conllu").write_text(re.sub(r"Entity=\S+", "_", gold))
    (tmp_path / "prose.txt").write_text(PROSE)
    command(tmp_path, "train", "coref", "train.conllu", "-o", "model")
    assert least(json.loads(command(tmp_path, "evaluate", "model", "gold.conllu", "--json"))) > 0.95
    assert command(tmp_path, "predict", "model", "gold.conllu") == command(tmp_path, "predict", "model", "wrong.conllu")
    for name in "wrong", "none":
        command(tmp_path, "predict", "model", f"{name}.conllu", "-o", "out.conllu")
        assert least(chain_scores(Y, [each.mentions for each in corefud.read(tmp_path / "out.conllu")])) > 0.9
    command(tmp_path, "predict", "model", "prose.txt", "-o", "out.conllu")
    [document] = corefud.read(tmp_path / "out.conllu")
    assert [each.entity for each in document.mentions] == ["d1.e1", "d1.e2"] * 2
    assert "Korlutia" in command(tmp_path, "predict", "model", "prose.txt", "--to", "html")


def test_conll2012_on_the_command_line(tmp_path):
    text = re.sub(r"# newdoc.*\n#.*", "#begin document (a); part 000", as_conllu(*TRAIN))
    text = re.sub(r"(?m)^(\d)\t(\S+)\t_\t(\S+)\t.*\t(?:Entity=)?", r"a 0 \1 \2 \3 * ", text)
    (tmp_path / "a.v4_gold_conll").write_text(re.sub(r"d\d+e|-\w+-\d", "", text).replace("_\n", "-\n"))
    command(tmp_path, "train", "coref", "a.v4_gold_conll", "-o", "model")
    command(tmp_path, "predict", "model", "a.v4_gold_conll", "-o", "out")
    assert chain_scores(TRAIN[1], [each.mentions for each in conll2012.read(tmp_path / "out")])["conll_f1"] > 0.95
