"""The spaCy component, judged by `model.predict` and by spaCy's own `Doc` constructor."""

import json
import pickle
import subprocess
import sys

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import l2s
from l2s.formats import conllu
from l2s.structures.spans import SCHEMES, tags_of

spacy = pytest.importorskip("spacy")
Doc, Span = spacy.tokens.Doc, spacy.tokens.Span

TRAIN = list(conllu.read(l2s.datasets.sample("train")))[:60]
TEST = [sentence.words for sentence in conllu.read(l2s.datasets.sample("test"))][:12]
X = [sentence.words for sentence in TRAIN]
UPOS = [sentence.column("upos") for sentence in TRAIN]
FINE = [[tag.lower() for tag in tags] for tags in UPOS]
ARCS = [list(zip(map(int, each.column("head")), each.column("deprel"), strict=True)) for each in TRAIN]
NAMES = ["Ann", "Lee", "Roy", "saw", "Paris", "today"]
TEXTS = ["The dog ran.  Ann Lee Roy saw\nParis today.", "", " \n", "She reads a book."] * 2


@l2s.task(prepare=l2s.features.words)
def own(search, examples):
    return [search.predict(example, example.label) for example in examples]


@spacy.registry.misc("test_own")
def own_task():
    return own


def fit(task, X, y):
    return l2s.Model(task, "dagger", epochs=2).fit(X, y)


def joined(rows, *columns):
    return [
        [(*(first if isinstance(first, tuple) else [first]), *rest) for first, *rest in zip(*each, strict=True)]
        for each in zip(rows, *columns, strict=True)
    ]


def finder(scheme="IOB2", person="PER"):
    return fit(l2s.tasks.ner, [NAMES] * 8, [tags_of([(0, 3, person), (4, 5, person and "LOC")], 6, scheme)] * 8)


def pipeline(model, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("l2s", config=config).l2s_model = model
    return nlp


def doc_of(nlp, sentences, **annotations):
    starts = [index == 0 for words in sentences for index in range(len(words))]
    return Doc(nlp.vocab, flat(sentences), sent_starts=starts, **annotations)


def flat(rows):
    return [each for row in rows for each in row]


def described(doc):
    return [
        (t.text, t.pos_, t.tag_, t.head.i, t.dep_, t.ent_iob_, t.ent_type_, t.is_sent_start, t.left_edge.i) for t in doc
    ]


def parsed(nlp, sentences, outputs, **annotations):
    heads, deps = [], []
    for output in outputs:
        first = len(heads)
        heads += [first + (arc[0] - 1 if arc[0] else index) for index, arc in enumerate(output)]
        deps += [arc[1] if arc[0] else "ROOT" for arc in output]
    return Doc(nlp.vocab, flat(sentences), heads=heads, deps=deps, **annotations)


@pytest.fixture(scope="module")
def tagger():
    return fit(l2s.tasks.pos, X, UPOS)


@pytest.fixture(scope="module")
def parser():
    return fit(l2s.tasks.parse, X, joined(ARCS, UPOS, FINE))


@pytest.fixture(scope="module")
def parsing(parser):
    return pipeline(parser)


@pytest.fixture
def full(parser, tmp_path):
    """A pipeline of two components from files, which it has not yet opened."""
    nlp = spacy.blank("xx")
    nlp.add_pipe("sentencizer")
    for name, model in [("parse", parser), ("names", finder())]:
        model.save(tmp_path / f"{name}.l2s")
        nlp.add_pipe("l2s", name=name, config={"model": str(tmp_path / f"{name}.l2s"), "beam": 2})
    return nlp


@pytest.mark.parametrize(
    ("y", "notes", "config", "attribute"),
    [
        (UPOS, {}, {}, "pos"),
        (FINE, {}, {}, "tags"),
        (UPOS, {"column": "xpos"}, {}, "tags"),
        (UPOS, {}, {"sets": "tag"}, "tags"),
        ([list(map(len, tags)) for tags in UPOS], {}, {}, "tags"),
    ],
)
def test_tags_go_where_spacy_takes_them(y, notes, config, attribute):
    model = fit(l2s.tasks.pos, X, y)
    model.notes.update(notes)
    nlp = pipeline(model, **config)
    expected = doc_of(nlp, TEST, **{attribute: list(map(str, flat(model.predict(TEST))))})
    assert described(nlp(doc_of(nlp, TEST))) == described(expected)


def test_a_blank_tag_leaves_the_old_one():
    nlp = pipeline(fit(l2s.tasks.pos, [["a", "b"]] * 8, [["_", "NOUN"]] * 8))
    assert [t.pos_ for t in nlp(Doc(nlp.vocab, ["a", "b"], pos=["X", "X"]))] == ["X", "NOUN"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_entities_of_any_scheme(scheme):
    nlp = pipeline(finder(scheme))
    expected = doc_of(nlp, [NAMES] * 2, ents=["B-PER", "I-PER", "I-PER", "O", "B-LOC", "O"] * 2)
    assert described(nlp(doc_of(nlp, [NAMES] * 2))) == described(expected)


def test_untyped_entities_span_inner_white_space_only():
    doc = pipeline(finder(person=""))(" Ann\nLee Roy\nsaw Paris today")
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Ann\nLee Roy", "ENT"), ("Paris", "ENT")]


def test_earlier_entities_and_blocks_are_kept():
    nlp = pipeline(finder())
    doc = doc_of(nlp, [NAMES] * 2)
    doc.set_ents([Span(doc, 2, 4, "OLD", kb_id="Q1")], blocked=[doc[10:11]])
    found = [(ent.start, ent.end, ent.label_, ent.kb_id_) for ent in nlp(doc).ents]
    assert found == [(2, 4, "OLD", "Q1"), (4, 5, "LOC", ""), (6, 9, "PER", "")]


@pytest.mark.parametrize("beam", [None, 4])
def test_the_tree_and_its_taggers_tags(parser, beam):
    nlp, outputs = pipeline(parser, beam=beam), parser.predict(TEST, beam)
    _, _, pos, tags = map(list, zip(*flat(outputs), strict=True))
    assert described(nlp(doc_of(nlp, TEST))) == described(parsed(nlp, TEST, outputs, pos=pos, tags=tags))


def test_a_field_can_be_passed_over(parser):
    nlp, outputs = pipeline(parser, sets=["tree", None, "tag"]), parser.predict(TEST)
    expected = parsed(nlp, TEST, outputs, tags=[each[3] for each in flat(outputs)])
    assert described(nlp(doc_of(nlp, TEST))) == described(expected)


def test_a_parsers_other_tags_go_to_tag():
    model = fit(l2s.tasks.parse, X, joined(ARCS, FINE))
    nlp, outputs = pipeline(model), model.predict(TEST)
    expected = parsed(nlp, TEST, outputs, tags=[each[2] for each in flat(outputs)])
    assert described(nlp(doc_of(nlp, TEST))) == described(expected)


def test_the_beam_reaches_the_model(tagger, monkeypatch):
    beams, predict = [], tagger.predict
    monkeypatch.setattr(tagger, "predict", lambda X, beam: beams.append(beam) or predict(X, beam))
    pipeline(tagger, beam="exact")("The dog ran")
    assert beams == ["exact"]


def test_a_doc_without_boundaries_is_one_sentence(parser):
    nlp, words = pipeline(parser, sets="tree"), flat(TEST[:3])
    assert described(nlp(Doc(nlp.vocab, words))) == described(parsed(nlp, [words], parser.predict([words])))


def test_boundaries_from_a_hook(parsing):
    doc, cut = Doc(parsing.vocab, flat(TEST[:2])), len(TEST[0])
    doc.user_hooks["sents"] = lambda doc: [doc[:cut], doc[cut:]]
    assert described(parsing(doc)) == described(parsing(doc_of(parsing, TEST[:2])))


@pytest.mark.parametrize(
    ("tags", "reads"), [({"pos": UPOS}, None), ({"pos": UPOS, "tags": FINE}, None), ({"tags": FINE}, "tag")]
)
def test_a_parser_reads_gold_tags_from_the_doc(tags, reads):
    tokens, annotations = joined(X, *tags.values()), {name: flat(rows) for name, rows in tags.items()}
    model = fit(l2s.tasks.parse, tokens, ARCS)
    nlp = pipeline(model, reads=reads)
    expected = parsed(nlp, X, model.predict(tokens), **annotations)
    assert described(nlp(doc_of(nlp, X, **annotations))) == described(expected)
    with pytest.raises(l2s.L2SError, match=r"'Dogs' has no Token\.(pos|tag)_; add a tagger"):
        nlp("Dogs bark")


@given(st.lists(st.lists(st.lists(st.sampled_from(["the", "dog", "ran", " ", "\n"]), min_size=1), max_size=3)))
def test_white_space_changes_neither_words_nor_sentences(parser, parsing, texts):
    docs = parsing.pipe([doc_of(parsing, sentences) for sentences in texts], batch_size=3)
    for doc, sentences in zip(docs, texts, strict=True):
        assert [[t.text for t in sentence] for sentence in doc.sents] == sentences
        for sentence in doc.sents:
            words = [t for t in sentence if not t.is_space]
            numbers = {t.i: number for number, t in enumerate(words, 1)}
            found = [(0, "root") if t.dep_ == "ROOT" else (numbers[t.head.i], t.dep_) for t in words]
            expected = parser.predict([[t.text for t in words]])[0] if words else []
            assert [(*arc, t.pos_, t.tag_) for arc, t in zip(found, words, strict=True)] == expected
            assert [t.dep_ for t in sentence].count("ROOT") == 1
            assert all((t.pos_, t.tag_) == ("SPACE", "_SP") for t in sentence if t.is_space)


def test_batches_and_processes_agree_with_single_calls(full):
    in_processes = list(map(described, full.pipe(TEXTS, batch_size=2, n_process=2)))
    assert in_processes == list(map(described, full.pipe(TEXTS))) == [described(full(text)) for text in TEXTS]


def test_docs_of_another_vocabulary(parsing):
    ours, theirs = parsing.pipe([doc_of(parsing, TEST), doc_of(spacy.blank("xx"), TEST)])
    assert described(ours) == described(theirs)


def test_only_the_failing_doc_goes_to_the_error_handler():
    nlp, failed = pipeline(fit(l2s.tasks.parse, joined(X, UPOS), ARCS)), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.extend(docs))
    docs = [Doc(nlp.vocab, ["Go"], pos=[tag]) for tag in ("VERB", "", "NOUN")]
    assert list(nlp.pipe(docs)) == docs[::2]
    assert failed == [docs[1]]


def test_a_fresh_process_loads_it_without_the_original_files(full, tmp_path):
    full.to_disk(tmp_path / "saved")
    (tmp_path / "parse.l2s").unlink()
    (tmp_path / "names.l2s").write_text("something else")
    script = "import json, sys, spacy; print(json.dumps(spacy.load(sys.argv[1])(sys.argv[2]).to_json()))"
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "saved", TEXTS[0]], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == full(TEXTS[0]).to_json()
    [file] = (tmp_path / "saved" / "parse").iterdir()
    assert l2s.load(file).task is l2s.tasks.parse


def test_bytes_and_pickles_hold_the_models(full, tmp_path):
    pickled, data = pickle.dumps(full), full.to_bytes()
    for file in tmp_path.glob("*.l2s"):
        file.unlink()
    for copy in pickle.loads(pickled), type(full).from_config(full.config).from_bytes(data):
        assert described(copy(TEXTS[0])) == described(full(TEXTS[0]))


def test_an_own_task_comes_through_the_registry(tmp_path):
    model = fit(own, X, UPOS)
    pipeline(model, task={"@misc": "test_own"}, sets="pos").to_disk(tmp_path)
    nlp = pickle.loads(pickle.dumps(spacy.load(tmp_path)))
    assert [t.pos_ for t in nlp(doc_of(nlp, TEST))] == flat(model.predict(TEST))
    with pytest.raises(l2s.L2SError, match='add "sets"'):
        pipeline(model)
    with pytest.raises(l2s.L2SError, match="could not find the task 'own'"):
        pipeline(model, sets="pos").to_bytes()


@pytest.mark.parametrize(
    ("sets", "output", "message"),
    [
        ("pos", ["NN", "NN"], "only universal tags"),
        ("tag", ["NN"], "for 2 words"),
        ("tag", None, "for 2 words"),
        ("ents", ["NN", "NN"], "not an entity tag"),
        ("tree", ["NN", "NN"], "a tuple of 2"),
        ("tree", [(2, "a"), (1, "b")], "cycle"),
        ("tree", [(0, "a"), (3, "b")], "no word of the sentence"),
    ],
)
def test_unfit_outputs_are_refused(tagger, monkeypatch, sets, output, message):
    monkeypatch.setattr(tagger, "predict", lambda X, beam: [output])
    with pytest.raises(l2s.L2SError, match=message):
        pipeline(tagger, sets=sets)("Dogs bark")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model": "absent.l2s"}, r"cannot read .*absent\.l2s \(No such file"),
        ({"model": __file__}, "is not an l2s model"),
        ({}, "there is no model"),
        ({"task": "os:getcwd"}, "spacy.registry.misc"),
        ({"sets": "lemma"}, "lemma"),
        ({"sets": []}, "nothing to set"),
        ({"reads": "ents"}, "ents"),
        ({"beam": 0}, "beam"),
    ],
)
def test_a_wrong_config_gives_one_message(config, message):
    nlp = spacy.blank("xx")
    with pytest.raises(l2s.L2SError, match=f"^component 'mine': (?!component).*{message}") as caught:
        nlp.add_pipe("l2s", name="mine", config=config)
        list(nlp.pipe(["Dogs bark"]))
    assert caught.value.__context__ is None or caught.value.__suppress_context__


def test_spacy_finds_no_thinc_model_to_probe():
    assert "model" not in dir(spacy.blank("xx").add_pipe("l2s"))


def test_a_wrong_model_is_refused(tagger):
    with pytest.raises(l2s.NotFittedError):
        pipeline(l2s.Model(l2s.tasks.ner))
    with pytest.raises(l2s.L2SError, match="a path belongs in the config"):
        pipeline("pos.l2s")
    with pytest.raises(l2s.L2SError, match="is another"):
        pipeline(tagger, task={"@misc": "test_own"})


FORKING = """
import signal, spacy, torch, l2s

def prepare(words, tags):
    signal.alarm(60)  # a process that hangs must not outlive the test
    assert (torch.ones(500, 500) @ torch.ones(500, 500)).exp().sum() > 0
    return l2s.features.words(words, tags)

torch.set_num_threads(2)
nlp = spacy.blank("en")
task = l2s.task(l2s.tasks.pos.function, prepare=prepare)
nlp.add_pipe("l2s", config={"sets": "tag"}).l2s_model = l2s.Model(task, "dagger").fit([["a", "b"]], [["A", "B"]])
print(*(doc[1].tag_ for doc in nlp.pipe(["a b"] * 2, n_process=2, batch_size=1)), torch.get_num_threads())
"""


def test_processes_may_use_torch_after_their_parent_has():
    pytest.importorskip("torch")
    assert subprocess.check_output([sys.executable, "-c", FORKING]) == b"B B 2\n"


def examples(nlp, count, seed=0):
    from spacy.training import Example

    found = []
    for words, tags in zip(*toys.sentences(count, seed), strict=True):
        heads = [2 if tag != "DET" else i + 1 for i, tag in enumerate(tags)]
        labels = {"words": words, "tags": tags, "heads": heads, "deps": [tag.lower() for tag in tags]}
        labels["deps"][2], labels["entities"] = "ROOT", ["U-THING" if tag == "NOUN" else "O" for tag in tags]
        found.append(Example.from_dict(nlp.make_doc(" ".join(words)), labels))
    return found


@pytest.mark.parametrize("is_online", [False, True])
@pytest.mark.parametrize(
    "factory, score, labels, assigns",
    [
        ("l2s_ner", "ents_f", ["THING"], "doc.ents"),
        ("l2s_tagger", "tag_acc", ["DET", "NOUN", "VERB"], "token.tag"),
        ("l2s_parser", "dep_las", ["ROOT", "det", "noun"], "token.dep"),
    ],
)
def test_spacy_trains_and_scores_it(factory, score, labels, assigns, is_online, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    nlp.initialize(None if is_online else lambda: examples(nlp, 60))
    for seed in range(20 * is_online):
        losses = nlp.update(examples(nlp, 8, seed))
    assert not is_online or losses == {factory: 0}
    nlp.to_disk(tmp_path)
    for each in nlp, spacy.load(tmp_path):
        assert each.evaluate(examples(each, 20, 99))[score] == 1 and list(each.pipe_labels[factory]) == labels
        assert assigns in each.analyze_pipes()["summary"][factory]["assigns"]
