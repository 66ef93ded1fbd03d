import gc
import pickle
import unicodedata
import weakref

import numpy as np
import pytest
import scipy.sparse
from formulas import text_key
from hypothesis import given
from hypothesis import strategies as st
from toys import classify

import l2s
from l2s.features import Templates, words


def hashed(features):
    return sorted(l2s.Example(features).hashed())


@given(st.lists(st.text(st.characters())))
def test_strings_hash_as_documented(names):
    assert l2s.Example(names).hashed() == [(text_key(name), 1) for name in names]


def test_dicts_mean_what_they_mean_to_crfsuite():
    features = {
        "w": "cat",
        "up": True,
        "no": False,
        "len": 3.0,
        "in": {"a": "b", "c": np.int8(2)},
        "set": ["x", "y"],
    }
    flat = {"w:cat": 1, "up": 1, "len": 3, "in:a:b": 1, "in:c": 2, "set:x": 1, "set:y": 1}
    assert hashed(features) == sorted((text_key(name), value) for name, value in flat.items())


def test_dense_and_sparse_rows_are_the_same_features():
    row = np.array([0, 2.5, 0, 1, -3])
    forms = [
        row.astype("f2"),
        np.repeat(row, 2)[::2],
        scipy.sparse.csr_matrix(row),
        scipy.sparse.coo_array(row[None]),
    ]
    assert [hashed(form) for form in forms] == [hashed(row)] * 4
    assert sorted(value for _, value in hashed(row)) == [-3, 1, 2.5]
    assert hashed([row[:2], row[2:]]) == hashed(row)


def test_lists_mix_forms():
    example = words(["a", "b"])[0]
    assert hashed([example, "x", {"y": 2}]) == sorted(example.hashed() + hashed({"x": 1, "y": 2}))


FORMS = {
    "strings": lambda n: [f"n={n}", ""],
    "dict": lambda n: {"n": str(n), "size": 3.0},
    "example": lambda n: l2s.Example([f"n={n}"]),
    "array": lambda n: np.eye(4)[n] * 50,
    "sparse": lambda n: scipy.sparse.csr_matrix(np.eye(4)[n] * 0.01),
    "lazy": lambda n: lambda: [f"n={n}"],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_trains_predict_and_choose(form):
    @l2s.task
    def pick(search, order):
        choice = search.choose([FORMS[form](n) for n in order], oracle=order.index(2))
        search.loss(order[choice] != 2)
        return choice

    items = [(FORMS[form](n), n) for n in range(4)]
    assert l2s.Model(classify).fit(items * 5).predict(items) == [0, 1, 2, 3]
    orders = [[2, 1], [0, 1, 2, 3], [3, 2, 0], [2]]
    assert l2s.Model(pick).fit(orders * 5).predict(orders) == [0, 2, 1, 0]


def test_a_reused_buffer_is_read_each_time():
    buffer = np.zeros(2)

    @l2s.task(history=0)
    def run(search, labels):
        guesses = []
        for label in labels:
            buffer[:] = label, 1 - label
            guesses.append(search.predict(buffer, label))
            search.loss(guesses[-1] != label)
        return guesses

    assert l2s.Model(run).fit([[0, 1, 1, 0]] * 5).predict([[1, 0, 1]]) == [[1, 0, 1]]


def test_examples_are_immutable_and_pickle():
    example = words(["a", "b"], ["X", "Y"])[1]
    copy = pickle.loads(pickle.dumps(example))
    assert (copy.label, copy.hashed(), len(copy)) == ("Y", example.hashed(), len(words.templates))
    with pytest.raises(AttributeError):
        example.label = "Z"
    with pytest.raises(TypeError):
        example.__init__(["more"])


def shape(word):
    kinds = [(str.islower, "x"), (str.isupper, "X"), (str.isdigit, "d"), (str.isalpha, "a")]
    letters = [c for c in word if not unicodedata.category(c).startswith("M")]
    symbols = [next((symbol for test, symbol in kinds if test(c)), c) for c in letters]
    return "".join(s for i, s in enumerate(symbols) if symbols[max(0, i - 2) : i] != [s, s])


MEANINGS = {
    "word": lambda word: word,
    "lower": str.casefold,
    "prefix2": lambda word: word.casefold()[:2],
    "suffix3": lambda word: word.casefold()[-3:],
    "shape": shape,
    "case": lambda w: (
        w.islower(),
        w.istitle(),
        w.isupper() and not w.istitle(),
        not w.islower() and w == w.lower(),
    ),
}
WORDS = ["the", "The", "THE", "tHE", "Then", "bathe", "I", "é", "e\u0301", "É", "Straße", "STRASSE", "ΟΔΟΣ"]
WORDS += ["οδος", "Мир", "мир", "猫", "猫犬", "हिंदी", "كتاب", "42", "٤٢", "4.2", "😀"]


@pytest.mark.parametrize("template", MEANINGS)
def test_words_share_a_feature_exactly_when_they_share_the_attribute(template):
    keys = [example.hashed()[0] for example in Templates(template)([*WORDS, ""])]
    values = [MEANINGS[template](unicodedata.normalize("NFC", word)) for word in [*WORDS, ""]]
    assert [keys.index(key) for key in keys] == [values.index(value) for value in values]


@given(st.lists(st.lists(st.tuples(st.sampled_from("abA"), st.sampled_from("xy")), max_size=5), max_size=5))
def test_offsets_conjunctions_and_columns(sentences):
    templates = Templates("lower[-2]+word[+1] + column1[-1]")
    keys = [example.hashed()[0] for sentence in sentences for example in templates(sentence)]
    padded = [[("<", "<")] * 2 + sentence + [(">", ">")] for sentence in sentences]
    values = [(s[i - 2][0].lower(), s[i + 1][0], s[i - 1][1]) for s in padded for i in range(2, len(s) - 1)]
    assert [keys.index(key) for key in keys] == [values.index(value) for value in values]


def test_places_and_values():
    templates = Templates("word[a]+word[b+1]", "suffix1[a]", "lower[a]", "gap", places=["a", "b"], values=["gap"])
    tokens = templates.read(["x", "y", "x", "y"])
    assert tokens.at(0, 0, 1).hashed() == tokens.at(2, 2, 1).hashed()
    assert tokens.at(-1, 3, "far").hashed() == tokens.at(-7, 9, "far").hashed()
    assert len(set(tokens.at(0, 0, 1).hashed()) - set(tokens.at(0, 1, 2).hashed())) == 2


def test_the_word_cache_is_bounded_without_changing_features():
    first = words(["cat", "dog"])
    words([str(n) for n in range(70_000)])
    assert [each.hashed() for each in words(["cat", "dog"])] == [each.hashed() for each in first]


@pytest.mark.parametrize("template", ["", "suffix", "suffix0", "word2", "word[x]", "word+", "colour"])
def test_a_bad_template_is_named(template):
    with pytest.raises(l2s.L2SError, match="cannot read"):
        Templates(template)


@pytest.mark.parametrize("place, offset", [(-1, 1), (-2, 2), (1, -1), (3, -3)])
def test_a_token_that_is_not_there_has_no_neighbours(place, offset):
    templates = l2s.features.Templates(f"lower[h{offset:+}]", f"column1[h{offset:+}]", places=["h"])
    one, other = (templates.read([(word, word)]).at(place).hashed() for word in "ab")
    assert one == other


class Word(str):
    pass


@pytest.mark.parametrize(
    "make",
    [
        lambda word: l2s.Example(["a"], label=word),
        lambda word: l2s.Example([l2s.Example(["a"], label=[word]), "b"]),
        lambda word: l2s.features.words(["a"], [word])[0],
        lambda word: l2s.features.words([word])[0],
        lambda word: l2s.features.words.read([(word, 1)]),
    ],
)
def test_a_cycle_through_an_example_is_collected(make):
    word = Word("a")
    word.example, alive = make(word), weakref.ref(word)
    del word
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("features", [lambda odd: [odd, "a"], lambda odd: {"a": odd}])
def test_an_interrupt_during_a_type_test_comes_out_as_it_is(features):
    class Interrupting:
        @property
        def __class__(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        l2s.Example(features(Interrupting()))
