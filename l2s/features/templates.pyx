"""Feature templates, compiled to loops over hashes."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t

from l2s._util.csrc cimport fold, prefetch, to_key
from l2s.features.attributes cimport CASE, LOWER, PREFIX, SHAPE, SUFFIX, WORD, Attribute, composed, describe
from l2s.features.example cimport FEW, Bag, Example, Vector
from l2s.features.hashing cimport NUMBER, PADDING, TEXT, VECTOR, fold_text, text_key
from l2s._util.intmap cimport IntMap
from l2s._util.memory cimport resized

from functools import lru_cache
from numbers import Integral

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError
from l2s.features.grammar import parse
from l2s.features.vectors import vectors_of


cdef extern from "Python.h":
    bint PyType_IS_GC(type kind)
    void PyObject_GC_UnTrack(void* value)

cdef dict KINDS = {"word": WORD, "lower": LOWER, "case": CASE, "shape": SHAPE, "prefix": PREFIX, "suffix": SUFFIX}

cdef enum:
    MOST_ATOMS = 512  # distinct atoms in one set of templates
    MOST_TERMS = 8  # atoms in one template
    CACHED_WORDS = 65536
    RECENT = 16
    VALUE = -1

# What `Tokens.at` has lately returned, and hashes of what it was asked. A beam's hypotheses often ask the same.
cdef list recent = [None] * RECENT
cdef uint64_t[RECENT] asked
cdef uint64_t n_sentences = 0


# Where `Tokens.at` finds an atom's hash.
cdef struct Source:
    Py_ssize_t argument
    Py_ssize_t offset
    Py_ssize_t field  # in the token's row of hashes; VALUE for the argument itself


cdef struct Conjunction:
    uint64_t seed  # the hash of the template's text
    int size
    int sources[MOST_TERMS]


# Templates that read only the word at one position. Each word type has one bag per group.
cdef struct Group:
    Py_ssize_t source  # any of their sources, for the position
    Py_ssize_t start  # their range among the conjunctions
    Py_ssize_t end


@cython.final
@cython.no_gc
@cython.internal
cdef class Word:
    """All that the templates make of one word type, in one allocation."""

    cdef Bag* bags  # by group
    cdef uint64_t* hashes  # by attribute

    def __dealloc__(self):
        PyMem_Free(self.bags)


@cython.final
cdef class Templates:
    """Features declared as templates, such as "suffix3", "lower[-1]+lower" and "column1[2]".

    Called with a sentence and its labels, it returns one `Example` per token, so it serves as a
    task's `prepare`. Templates may also name `places` and `values`: see `read`.
    Where an encoder has given the words vectors, those at the places in `vectors` are features too.
    """

    cdef readonly tuple templates
    cdef readonly tuple places
    cdef readonly tuple values
    cdef readonly tuple vectors
    cdef Attribute attributes[MOST_ATOMS]  # a token's row holds their hashes, then its columns'
    cdef Py_ssize_t n_attributes
    cdef Py_ssize_t n_loose_attributes  # the first so many are all that rows need hold
    cdef list columns
    cdef Source sources[MOST_ATOMS]
    cdef Py_ssize_t n_sources  # the first `n_loose_sources` serve the conjunctions in no group
    cdef Py_ssize_t n_loose_sources
    cdef Conjunction* conjunctions  # those in no group, then each group's
    cdef Py_ssize_t n_loose
    cdef Group groups[MOST_ATOMS]
    cdef Py_ssize_t n_groups
    cdef uint32_t n_bags  # made so far
    cdef list words  # a bounded cache
    cdef IntMap cached  # places in `words`, by the hash of their text
    cdef dict labels  # one object for each string, which is then always in the processor's cache
    cdef Word before, after  # stand for every position outside the sentence

    def __cinit__(self, *templates, places=("i",), values=(), vectors=None):
        self.templates, self.places, self.values = templates, tuple(places), tuple(values)
        if not templates or not self.places or not all([isinstance(text, str) for text in templates]):
            raise L2SError('give one or more templates, each as a string: Templates("word", "lower[-1]")')
        self.vectors = self.places[:1] if vectors is None else tuple(vectors)
        if not set(self.vectors) <= set(self.places):
            raise L2SError(f"`vectors` is {vectors!r:.60}; it must name some of the places")
        self.compile({text: parse(text, self.places, self.values) for text in templates})
        self.words, self.cached, self.labels = [], IntMap(), {}
        self.before, self.after = self.new_word(None, 0), self.new_word(None, 1)

    def __dealloc__(self):
        PyMem_Free(self.conjunctions)

    def __reduce__(self):
        return _restore, (self.templates, self.places, self.values, self.vectors)

    def __repr__(self):
        return f"Templates(<{len(self.templates)} templates>)"

    def extend(self, *templates):
        """These templates and some more."""
        return _restore(self.templates + templates, self.places, self.values, self.vectors)

    def __call__(self, tokens, labels=None):
        """One `Example` per token. A token is a word, or a tuple of a word and its extra columns."""
        if len(self.places) + len(self.values) > 1:
            raise L2SError("templates with several places or with values need `read(tokens).at(...)`")
        cdef Tokens sentence = self.read(tokens)
        cdef Py_ssize_t i
        cdef list examples = [sentence.example(<uint64_t*>&i, i) for i in range(sentence.size)]
        if labels is not None:
            if isinstance(labels, str) or not hasattr(labels, "__len__"):
                raise L2SError(f"the labels are {labels!r:.60}; give a list with one label per token")
            if len(labels) != sentence.size:
                raise L2SError(f"there are {sentence.size} tokens but {len(labels)} labels")
            for example, label in zip(examples, labels):
                label = self.labels.setdefault(label, label) if type(label) is str else (<Example>example).hold(label)
                (<Example>example).label = label
            if len(self.labels) > CACHED_WORDS:
                self.labels.clear()
        return examples

    cpdef Tokens read(self, tokens):
        """Hash a sentence once, for a task that picks its positions as it goes: see `Tokens.at`."""
        if type(tokens) is not list and (isinstance(tokens, (str, bytes)) or not hasattr(tokens, "__iter__")):
            raise L2SError(f"a sentence is a list of tokens, not {tokens!r:.60}; X is a list of such lists")
        cdef tuple given = tuple(tokens)
        cdef Py_ssize_t i, c, size = len(given), stride = self.n_attributes + len(self.columns)
        cdef Tokens sentence = Tokens.__new__(Tokens)
        cdef uint64_t* row
        cdef uint64_t value
        sentence.hashes = <uint64_t*>resized(NULL, ((size + 2) * stride + size + 1) * sizeof(uint64_t))
        # One pass for each level of indirection, so that the cache misses of different words overlap.
        cdef uint64_t* keys = sentence.hashes + (size + 2) * stride
        for i in range(size):
            text = field(given[i], 0, i)
            sentence.has_objects |= type(text) is not str or (text is not given[i] and type(given[i]) is not tuple)
            if not isinstance(text, str):
                raise L2SError(f"the word {text!r:.60} is not a string")
            keys[i] = text_key(<str>text)
            self.cached.expect(keys[i])
        cdef list words = [self.before] * (size + 2)
        for i in range(size):
            words[i + 1] = self.word(keys[i], field(given[i], 0, i))
            prefetch((<Word>words[i + 1]).hashes)
        words[size + 1] = self.after
        for i in range(-1, size + 1):
            row = sentence.hashes + (i + 1) * stride
            for c in range(self.n_loose_attributes):
                row[c] = (<Word>words[i + 1]).hashes[c]
            for c in range(len(self.columns)):
                value = value_hash(field(given[i], self.columns[c], i)) if 0 <= i < size else PADDING + (i >= 0)
                row[self.n_attributes + c] = value
        sentence.templates, sentence.words, sentence.size, sentence.stride = self, words, size, stride
        sentence.source, sentence.owner = (self, given), words
        if type(tokens) is not list and (vectors := vectors_of(tokens)) is not None:
            sentence.attach(vectors)
        return sentence

    cdef int compile(self, dict parsed) except -1:
        by_position = {}
        for text, atoms in parsed.items():
            positions = {(atom.argument, atom.offset) for atom in atoms}
            if len(positions) == 1 and all([atom.kind in KINDS for atom in atoms]):
                by_position.setdefault(positions.pop(), []).append(text)
        groups = [texts for texts in by_position.values() if len(texts) > 1 or len(self.places) == 1]
        grouped = [text for texts in groups for text in texts]
        loose = [text for text in parsed if text not in grouped]
        sources = list(dict.fromkeys([atom for text in loose + grouped for atom in parsed[text]]))
        if len(sources) > MOST_ATOMS or max(map(len, parsed.values())) > MOST_TERMS:
            raise L2SError(f"templates may have {MOST_ATOMS} distinct terms in all, and {MOST_TERMS} each")
        attributes = list(dict.fromkeys([(atom.kind, atom.size) for atom in sources if atom.kind in KINDS]))
        self.n_loose_attributes = len({atom[:2] for text in loose for atom in parsed[text] if atom.kind in KINDS})
        self.columns = sorted({atom.size for atom in sources if atom.kind == "column"})
        fields = attributes + [("column", number) for number in self.columns]

        for i, (kind, size) in enumerate(attributes):
            self.attributes[i] = Attribute(KINDS[kind], size)
        for i, atom in enumerate(sources):
            where = VALUE if atom.kind == "value" else fields.index((atom.kind, atom.size))
            self.sources[i] = Source(atom.argument, atom.offset, where)
        self.conjunctions = <Conjunction*>resized(NULL, len(parsed) * sizeof(Conjunction))
        for i, text in enumerate(loose + grouped):
            self.conjunctions[i].seed = to_key(fold_text(TEXT, str(text)))
            self.conjunctions[i].size = len(parsed[text])
            for term, atom in enumerate(parsed[text]):
                self.conjunctions[i].sources[term] = sources.index(atom)
        end = len(loose)
        for i, texts in enumerate(groups):
            self.groups[i] = Group(sources.index(parsed[texts[0]][0]), end, end + len(texts))
            end += len(texts)
        self.n_attributes, self.n_sources, self.n_groups = len(attributes), len(sources), len(groups)
        self.n_loose, self.n_loose_sources = len(loose), len({atom for text in loose for atom in parsed[text]})
        return 0

    cdef inline Word word(self, uint64_t key, text):
        cdef Py_ssize_t place = self.cached.get(key)
        if place >= 0:
            return <Word>self.words[place]
        cdef Word word = self.new_word(str.__str__(text), 0)
        if len(self.words) >= CACHED_WORDS:
            self.cached.reset(0)
            self.words.clear()
        self.words.append(word)
        self.cached.put(key, len(self.words) - 1)
        return word

    cdef Word new_word(self, str text, int side):
        """The word type of `text` or, for None, the padding on one side of the sentence."""
        cdef Py_ssize_t g, i, n_keys = self.groups[self.n_groups - 1].end - self.n_loose if self.n_groups else 0
        cdef Word word = Word.__new__(Word)
        word.bags = <Bag*>resized(NULL, self.n_groups * sizeof(Bag) + (self.n_attributes + n_keys + 1) * 8)
        word.hashes = <uint64_t*>(word.bags + self.n_groups)
        if text is None:
            for i in range(self.n_attributes):
                word.hashes[i] = PADDING + side
        else:
            describe(text, self.attributes, self.n_attributes, word.hashes)
        cdef uint64_t[MOST_ATOMS] found
        for i in range(self.n_sources):
            if 0 <= self.sources[i].field < self.n_attributes:
                found[i] = word.hashes[self.sources[i].field]
        cdef uint64_t* key = word.hashes + self.n_attributes
        for g in range(self.n_groups):
            word.bags[g] = Bag(0, self.groups[g].end - self.groups[g].start, self.n_bags, key)
            self.n_bags += 1
            for i in range(self.groups[g].start, self.groups[g].end):
                key[0] = conjoin(&self.conjunctions[i], found)
                word.bags[g].digest += key[0]
                key += 1
        return word


@cython.final
@cython.no_gc_clear
cdef class Tokens:
    """A sentence as one set of templates has read it."""

    cdef Templates templates
    cdef tuple source  # the templates and the tokens
    cdef list words  # [size + 2], with the padding at both ends
    cdef uint64_t* hashes  # [size + 2][stride], likewise
    cdef Py_ssize_t size
    cdef Py_ssize_t stride
    cdef bint has_objects  # some token could be made to point back at its example
    cdef object owner  # of all that examples point to
    cdef list vector_places  # the arguments of `at` whose words' vectors count; None if there are no vectors
    cdef const signed char* levels  # [size][dimensions]
    cdef const uint64_t* vector_keys  # [len(vector_places)][dimensions]
    cdef Py_ssize_t dimensions
    cdef uint64_t serial  # tells it from every other sentence

    def __cinit__(self):
        global n_sentences
        self.serial = n_sentences = n_sentences + 1

    def __dealloc__(self):
        PyMem_Free(self.hashes)

    def __len__(self):
        return self.size

    def at(self, *arguments):
        """The `Example` for one token index per place, then one string or integer per value.

        An index outside the sentence, such as -1, means that there is no such token, and so no neighbour of it.
        """
        if self.templates is None:
            raise TypeError("Tokens come from Templates.read")
        cdef Py_ssize_t i, n_places = len(self.templates.places), count = len(arguments)
        cdef uint64_t[MOST_ATOMS] given
        cdef uint64_t digest = fold(NUMBER, self.serial)
        cdef bint is_flat = True
        if count != n_places + len(self.templates.values) or count > MOST_ATOMS:
            names = ", ".join(self.templates.places + self.templates.values)
            raise L2SError(f"`at` takes {names}, but got {count} arguments")
        for i in range(count):
            given[i] = <uint64_t><int>arguments[i] if i < n_places else value_hash(arguments[i])
            digest, is_flat = fold(digest, given[i]), is_flat and not PyType_IS_GC(type(arguments[i]))
        if self.has_objects or not is_flat:
            return self.example(given, arguments)
        digest = to_key(digest)
        i = digest >> 32 & RECENT - 1
        if asked[i] != digest:
            PyObject_GC_UnTrack(<void*>arguments)  # the example keeps them, and they can be in no cycle
            recent[i] = self.example(given, arguments)
            asked[i] = digest
        return recent[i]

    cdef int attach(self, vectors) except -1:
        if not (isinstance(vectors, np.ndarray) and vectors.dtype == np.int8 and vectors.ndim == 2):
            raise L2SError("a sentence's vectors must be a 2-D array of int8")
        if len(vectors) != self.size or not 0 < vectors.shape[1] <= limits.DIMENSIONS:
            raise L2SError(f"there are {self.size} tokens, but their vectors have the shape {vectors.shape}")
        levels, keys = vectors.tobytes(), vector_keys(self.templates.vectors, vectors.shape[1])
        self.owner, self.dimensions = (self.words, levels, keys), vectors.shape[1]
        self.levels, self.vector_keys = <const signed char*><char*>levels, <const uint64_t*><char*>keys
        self.vector_places = [self.templates.places.index(place) for place in self.templates.vectors]
        return 0

    cdef int add_vectors(self, Example example, const uint64_t* given) except -1:
        cdef Py_ssize_t i, word, size = self.dimensions
        for i in range(len(self.vector_places)):
            word = <Py_ssize_t>given[<Py_ssize_t>self.vector_places[i]]
            if 0 <= word < self.size:
                example.add_vector(Vector(self.levels + word * size, self.vector_keys + i * size, size))
        return 0

    cdef inline Py_ssize_t row(self, const Source* source, const uint64_t* given) noexcept:
        cdef Py_ssize_t place = <Py_ssize_t>given[source.argument]
        return max(-1, min(self.size, place + source.offset if 0 <= place < self.size else place)) + 1

    cdef Example example(self, const uint64_t* given, arguments):
        cdef Templates plan = self.templates
        cdef Example example = Example.__new__(Example)
        cdef uint64_t[MOST_ATOMS] found
        cdef const Source* source
        cdef Py_ssize_t i
        for i in range(plan.n_loose_sources):
            source = &plan.sources[i]
            if source.field == VALUE:
                found[i] = given[source.argument]
            else:
                found[i] = self.hashes[self.row(source, given) * self.stride + source.field]
        if plan.n_loose > FEW or plan.n_groups > FEW:
            example.reserve(plan.n_loose)
            example.reserve_bags(plan.n_groups)
        for i in range(plan.n_loose):
            example.keys[i] = conjoin(&plan.conjunctions[i], found)
        for i in range(plan.n_groups):
            example.bags[i] = &(<Word>self.words[self.row(&plan.sources[plan.groups[i].source], given)]).bags[i]
        example.size, example.n_bags, example.owner = plan.n_loose, plan.n_groups, self.owner
        if self.vector_places is not None:
            self.add_vectors(example, given)
        example.source, example.arguments = example.hold(self.source) if self.has_objects else self.source, arguments
        example.seal()
        return example


cdef inline uint64_t conjoin(const Conjunction* conjunction, const uint64_t* found) noexcept:
    cdef uint64_t hash = conjunction.seed
    cdef int term
    for term in range(conjunction.size):
        hash = fold(hash, found[conjunction.sources[term]])
    return to_key(hash)


cdef inline object field(token, Py_ssize_t column, Py_ssize_t position):
    if isinstance(token, (tuple, list)):
        if column < len(token):
            return token[column]
    elif column == 0:
        return token
    raise L2SError(f"token {position} is {token!r:.60}, but the templates read its column {column}")


cdef inline uint64_t value_hash(value) except? 0:
    if type(value) is int:
        return fold(to_key(NUMBER), <uint64_t><long long>value)
    if isinstance(value, str):
        return fold_text(TEXT, composed(<str>value))
    if value is None:
        return PADDING
    if isinstance(value, int) or isinstance(value, Integral):
        return fold(to_key(NUMBER), <uint64_t><long long>value)
    raise L2SError(f"a template's value must be a string, an integer or None, not {value!r:.60}")


@lru_cache(maxsize=64)
def vector_keys(tuple places, Py_ssize_t size):
    """The keys of a vector's dimensions at each place, as bytes."""
    keys = [to_key(fold(to_key(fold_text(VECTOR, str(place))), i)) for place in places for i in range(size)]
    return np.array(keys, np.uint64).tobytes()


def _restore(templates, places, values, vectors=None):
    return Templates(*templates, places=places, values=values, vectors=vectors)
