# cython: binding=True, wraparound=True, boundscheck=True, cdivision=False, annotation_typing=False
"""Sentences and tokens. An item is a paragraph's text, and its labels and output are a list of sentences.

A sentence is a list of tokens, each `(start, end)` in characters or, if it has several words, `(start, end, words)`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from l2s.data import paired
from l2s.errors import L2SError, located
from l2s.features import Example, Pieces, Templates, script
from l2s.learners import Linear
from l2s.metrics import Tally
from l2s.search import Search
from l2s.task import Description, task
from l2s.tasks.segment.multiword import are_sound, learn_rules, straight, words_of

Sentences = list[list[tuple[Any, ...]]]

# What ends with a piece: nothing, a token, or a sentence too. "Words" is a multiword token.
JOIN, WORD, WORDS, LAST_WORD, LAST_WORDS = "join", "word", "words", "last_word", "last_words"
UNSPACED = 0.02  # the share of a script's tokens that begin within a run of letters, if it is cut letter by letter

# A piece that white space follows ends in a space, so every attribute of it shows that.
TEMPLATES = Templates(
    *("word", "lower", "shape", "suffix2", "suffix3", "suffix4", "lower[-2]", "lower[-1]", "shape[-1]"),
    *("word[1]", "lower[1]", "shape[1]", "prefix2[1]", "suffix3[1]", "lower[2]", "shape[2]"),
    *("lower[-1]+lower", "lower+lower[1]", "lower[1]+lower[2]", "lower+shape[1]", "shape+lower[1]"),
    *("shape[-1]+lower+shape[1]", "lower[-1]+lower+shape[1]", "shape+shape[1]+shape[2]"),
    "shape[-2]+shape[-1]+shape+shape[1]",
)
FOR_LETTERS = TEMPLATES.extend(
    *("lower[-2]+lower[-1]", "lower[-1]+lower[1]", "lower+lower[2]"),
    *("lower[-2]+lower[-1]+lower", "lower[-1]+lower+lower[1]", "lower+lower[1]+lower[2]", "lower[1]+lower[2]+lower[3]"),
    *("lower[-3]+lower[-2]+lower[-1]+lower", "lower[-1]+lower+lower[1]+lower[2]"),
    "lower[1]+lower[2]+lower[3]+lower[4]",
)

cutter = lru_cache(maxsize=8)(Pieces)


class Paragraph(NamedTuple):
    text: str
    pieces: list[str]
    starts: list[int]
    ends: list[int]
    examples: list[Example]


def learn_writing(X: Sequence[str], y: Sequence[Sentences] | None) -> dict[str, Any]:
    """The scripts that are written without spaces, whether a token may hold one, and the multiword tokens' rules."""
    if y is None:
        raise L2SError("there is nothing to learn from: give each text's sentences as y")
    initials, inner, multiword, spaced = Counter[str](), Counter[str](), [], False
    for item, (text, sentences) in enumerate(paired(X, y)):
        with located(f"item {item}"):
            tokens = checked(text, sentences)
        forms = [text[token[0] : token[1]] for token in tokens]
        initials.update([form[0] for form in forms])
        touching = [after[0] for before, after in pairwise(tokens) if before[1] == after[0]]
        inner.update([text[at] for at in touching if len(cutter(())(text[at - 1 : at + 1])[0]) == 1])
        multiword += [(form, token[2]) for form, token in zip(forms, tokens, strict=True) if len(token) > 2]
        spaced = spaced or len(" ".join(forms).split()) > len(forms)
    total, within = by_script(initials), by_script(inner)
    scripts = sorted([name for name, count in within.items() if count > UNSPACED * total[name]])
    return {"scripts": tuple(scripts), "spaced": spaced, "multiword": learn_rules(multiword) if multiword else None}


def by_script(characters: Counter[str]) -> Counter[str]:
    counts = Counter[str]()
    for character, count in characters.items():
        counts[script(character)] += count * character.isalpha()
    return counts


def checked(text: Any, sentences: Any) -> list[tuple[Any, ...]]:
    """The gold tokens of all sentences."""
    require_text(text)
    if not all(isinstance(sentence, list | tuple) for sentence in sentences):
        raise L2SError(f"the labels are {sentences!r:.60}; give a list of sentences, each a list of (start, end)")
    tokens, end = list(chain.from_iterable(sentences)), 0
    for token in tokens:
        if not (isinstance(token, tuple | list) and len(token) in (2, 3) and end <= token[0] < token[1] <= len(text)):
            raise L2SError(f"the token {token!r:.60} must be (start, end), within the text and after the token before")
        if len(token) > 2 and (isinstance(token[2], str) or len(token[2]) < 2 or not all(token[2])):
            raise L2SError(f"the multiword token {token!r:.60} must end with a tuple of two or more words")
        end = token[1]
    return tokens


def require_text(text: Any) -> None:
    if not isinstance(text, str):
        raise L2SError(f"an item is a string, not {text!r:.60}; X is a list of strings")


def prepare(text: str, sentences: Sentences | None, setup: dict[str, Any]) -> Paragraph:
    require_text(text)
    pieces, starts, ends = cutter(setup["scripts"])(straight(text))
    actions = None
    if sentences is not None:
        gold = {token[1]: WORDS if len(token) > 2 else WORD for token in checked(text, sentences)}
        gold |= {each[-1][1]: LAST_WORDS if len(each[-1]) > 2 else LAST_WORD for each in sentences if each}
        actions = [gold.get(end, JOIN) for end in ends]
    return Paragraph(text, pieces, starts, ends, (FOR_LETTERS if setup["scripts"] else TEMPLATES)(pieces, actions))


def segment_scores(gold: Sequence[Sentences], predicted: Sequence[Sentences]) -> dict[str, Any]:
    """F1 of the tokens, the words and the sentences, which must match in both their ends."""
    tally = Tally()
    for truth, guess in paired(gold, predicted):
        tally.add_sets(units(truth), units(guess))
    scores = tally.by_label()
    return {f"{name}_f1": scores.get(name, {}).get("f1", 0.0) for name in ("token", "word", "sentence")}


def units(sentences: Sentences) -> set[tuple[Any, ...]]:
    found: set[tuple[Any, ...]] = {(each[0][0], each[-1][1], "sentence") for each in sentences if each}
    for start, end, *words in chain.from_iterable(sentences):
        found.add((start, end, "token"))
        found.update([(start, end, i, word.lower(), "word") for i, word in enumerate(words[0] if words else [""])])
    return found


def is_sound(setup: Any) -> bool:
    scripts, rules = setup["scripts"], setup["multiword"]
    are_names = type(scripts) is tuple and all(type(name) is str for name in scripts)
    return are_names and type(setup["spaced"]) is bool and (rules is None or are_sound(rules))


@lru_cache(maxsize=4)
def allowed(has_multiwords: bool, may_hold_spaces: bool) -> tuple[tuple[str, ...], ...]:
    """The actions within a run of pieces, before white space, and at the end of the text."""
    last = (LAST_WORD, LAST_WORDS) if has_multiwords else (LAST_WORD,)
    ending = (WORD, WORDS, *last) if has_multiwords else (WORD, *last)
    return (JOIN, *ending), (JOIN, *ending) if may_hold_spaces else ending, last


@task(
    prepare=prepare,
    setup=learn_writing,
    history=0,  # so a decision reads only the pieces near it, and a long text may be cut into windows
    markov_order=0,
    metrics=segment_scores,
    defaults={"algorithm": "dagger", "epochs": 6, "learner": Linear(dropout=0.15), "beam": {"algorithm": "dagger"}},
)
@Description("segments", is_sound=is_sound)
def segment(search: Search, paragraph: Paragraph) -> Sentences:
    """Say of each piece of the text whether a token ends with it, and whether a sentence does."""
    text, pieces, starts, ends, examples = paragraph
    return assembled(text, starts, ends, decided(search, pieces, examples), search.setup["multiword"])


def decided(search: Search, pieces: list[str], examples: list[Example]) -> list[str]:
    predict, actions = search.predict, []
    within, before_space, at_end = allowed(search.setup["multiword"] is not None, search.setup["spaced"])
    for i in range(len(examples)):
        piece, gold = pieces[i], examples[i].label
        options = at_end if i + 1 == len(examples) else before_space if piece[-1] == " " else within
        actions.append(action := predict(examples[i], gold if gold is None or gold in options else None, options))
        if gold is not None:
            search.loss(action != gold)
    return actions


def assembled(text: str, starts: list[int], ends: list[int], actions: list[str], rules: Any) -> Sentences:
    sentences, sentence, first = [], list[tuple[Any, ...]](), 0
    for i in range(len(actions)):
        if (action := actions[i]) == JOIN:
            continue
        start, end, first = starts[first], ends[i], i + 1
        words = words_of(text[start:end], rules) if action in (WORDS, LAST_WORDS) else ()
        sentence.append((start, end, words) if len(words) > 1 else (start, end))
        if action in (LAST_WORD, LAST_WORDS):
            sentences.append(sentence)
            sentence = []
    return sentences
