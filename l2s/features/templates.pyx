"""Feature templates, compiled to loops over hashes."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint16_t, uint32_t, uint64_t

from l2s._util.csrc cimport fold, prefetch, to_key
from l2s.features.attributes cimport CASE, LOWER, PREFIX, SHAPE, SUFFIX, WORD, Attribute, composed, describe
from l2s.features.example cimport FEW, Bag, Example, new_vector
from l2s.features.hashing cimport NUMBER, PADDING, TEXT, VECTOR, fold_text, text_key
from l2s.features.lexicon cimport Lexicon
from l2s._util.memory cimport resized

from functools import lru_cache
from numbers import Integral

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError
from l2s.features.grammar import parse, placed
from l2s.features.vectors import Encoded


cdef extern from "Python.h":
    bint PyType_IS_GC(type kind)
    void PyObject_GC_UnTrack(void* value)

cdef object ndarray = np.ndarray, INT8 = np.dtype(np.int8)
cdef dict KINDS = {"word": WORD, "lower": LOWER, "case": CASE, "shape": SHAPE, "prefix": PREFIX, "suffix": SUFFIX}

cdef enum:
    MOST_ATOMS = 512  # distinct atoms in one set of templates
    MOST_TERMS = 8  # atoms in one template
    CACHED_WORDS = 65536
    RECENT = 16

# What `Tokens.at` has lately returned, and hashes of what it was asked. A beam's hypotheses often ask the same.
cdef list recent = [None] * RECENT
cdef uint64_t[RECENT] asked
cdef uint64_t n_sentences = 0


# A token that some atom reads.
cdef struct Position:
    int argument
    int offset


# Where `Tokens.at` finds the hash of an atom that is no value.
cdef struct Source:
    int position
    int field  # in the token's row of hashes


cdef struct Conjunction:
    uint64_t seed  # the hash of the template's text
    uint16_t size
    uint16_t terms[MOST_TERMS]  # in a group, attributes; else arguments or, from MOST_ATOMS on, sources


# Templates that read only the word at one position. Each word type has one bag per group.
cdef struct Group:
    int position
    int start  # their range among the conjunctions
    int end


# A word type's record in the lexicon has its bags by group, then its hashes by attribute, then the bags' keys.
ctypedef Bag* Word


@cython.final
cdef class Templates:
    """Features declared as templates, such as "suffix3", "lower[-1]+lower" and "column1[2]".

    Called with a sentence and its labels, it returns one `Example` per token, so it serves as a
    task's `prepare`. Templates may also name `places` and `values`: see `read`.
    Where the model has given the words vectors or extra features, those at the places in `vectors` count too.
    """

    cdef readonly tuple templates
    cdef readonly tuple places
    cdef readonly tuple values
    cdef readonly tuple vectors
    cdef list vector_places  # their numbers
    cdef Attribute attributes[MOST_ATOMS]
    cdef Py_ssize_t n_attributes
    cdef Py_ssize_t n_loose_attributes  # the first so many are all that rows need hold
    cdef list columns
    cdef Position positions[MOST_ATOMS]
    cdef Py_ssize_t n_positions
    cdef Source sources[MOST_ATOMS]  # of the conjunctions in no group
    cdef Py_ssize_t n_sources
    cdef Conjunction* conjunctions  # those in no group, then each group's
    cdef Py_ssize_t n_loose
    cdef Py_ssize_t n_grouped
    cdef Group groups[MOST_ATOMS]
    cdef Py_ssize_t n_groups
    cdef uint32_t n_bags  # made so far
    cdef Lexicon lexicon  # a full one gives way to a new one, and lasts as long as its examples
    cdef Word before, after  # stand for every position outside the sentence
    cdef dict labels  # one object for each string, which is then always in the processor's cache

    def __cinit__(self, *templates, places=("i",), values=(), vectors=None):
        self.templates, self.places, self.values = templates, tuple(places), tuple(values)
        if not templates or not self.places or not all([isinstance(text, str) for text in templates]):
            raise L2SError('give one or more templates, each as a string: Templates("word", "lower[-1]")')
        self.vectors = self.places[:1] if vectors is None else tuple(vectors)
        if not set(self.vectors) <= set(self.places):
            raise L2SError(f"`vectors` is {vectors!r:.60}; it must name some of the places")
        self.vector_places = [self.places.index(place) for place in self.vectors]
        self.compile({text: parse(text, self.places, self.values) for text in templates})
        self.labels = {}
        self.start_lexicon()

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
        cdef uint64_t[2 * MOST_ATOMS] found
        cdef Py_ssize_t i
        cdef list examples = [None] * sentence.size
        for i in range(sentence.size):
            found[0] = i
            examples[i] = sentence.example(found, i)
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
        cdef Py_ssize_t i, c, column, size = len(given), n_columns = len(self.columns)
        cdef Py_ssize_t n_loose = self.n_loose_attributes, stride = 1 + n_loose + n_columns
        cdef Tokens sentence = Tokens.__new__(Tokens)
        cdef uint64_t* row
        cdef Word word
        if self.lexicon.addresses.count >= CACHED_WORDS:
            self.start_lexicon()
        cdef Lexicon lexicon = self.lexicon
        cdef uint64_t* rows = <uint64_t*>resized(NULL, (size + 2) * stride * sizeof(uint64_t))
        sentence.rows, rows[0], rows[(size + 1) * stride] = rows, <size_t>self.before, <size_t>self.after
        # One pass for each level of indirection, so that the cache misses of different words overlap.
        for i in range(size):
            text = field(given[i], 0, i)
            sentence.has_objects |= type(text) is not str or (text is not given[i] and type(given[i]) is not tuple)
            if not isinstance(text, str):
                raise L2SError(f"the word {text!r:.60} is not a string")
            rows[(i + 1) * stride] = text_key(<str>text)
            lexicon.addresses.expect(rows[(i + 1) * stride])
        for i in range(size):
            row = rows + (i + 1) * stride
            word = <Word>lexicon.addresses.get(row[0])
            if word == <Word>-1:
                word = self.new_word(lexicon, field(given[i], 0, i), 0)
                lexicon.addresses.put(row[0], <Py_ssize_t>word)
            row[0] = <size_t>word
            for c in range(0, self.n_groups * <Py_ssize_t>sizeof(Bag) + 8 * n_loose, 64):
                prefetch(<char*>word + c)
        for c in range(n_columns):
            column = self.columns[c]
            row = rows + 1 + n_loose + c
            row[0], row[(size + 1) * stride] = PADDING, PADDING + 1
            for i in range(size):
                row[(i + 1) * stride] = value_hash(field(given[i], column, i))
        for i in range(size + 2):
            row = rows + i * stride
            for c in range(n_loose):
                row[1 + c] = (<uint64_t*>(<Word>row[0] + self.n_groups))[c]
        sentence.templates, sentence.size, sentence.stride = self, size, stride
        sentence.source, sentence.owner = (self, given), lexicon
        if type(tokens) is not list and isinstance(tokens, Encoded):
            sentence.attach(tokens.vectors, tokens.extras)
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
        atoms = list(dict.fromkeys([atom for text in loose + grouped for atom in parsed[text]]))
        if len(atoms) > MOST_ATOMS or max(map(len, parsed.values())) > MOST_TERMS:
            raise L2SError(f"templates may have {MOST_ATOMS} distinct terms in all, and {MOST_TERMS} each")
        if len(self.places) + len(self.values) > MOST_ATOMS:
            raise L2SError(f"templates may have {MOST_ATOMS} places and values in all")
        sources = [atom for atom in atoms if atom.kind != "value"]
        loose_sources = {atom for text in loose for atom in parsed[text] if atom.kind != "value"}
        positions = list(dict.fromkeys([(atom.argument, atom.offset) for atom in sources]))
        attributes = list(dict.fromkeys([(atom.kind, atom.size) for atom in sources if atom.kind in KINDS]))
        self.n_loose_attributes = len({atom[:2] for atom in loose_sources if atom.kind in KINDS})
        self.columns = sorted({atom.size for atom in sources if atom.kind == "column"})
        fields = [None, *attributes[:self.n_loose_attributes], *[("column", number) for number in self.columns]]

        for i, (kind, size) in enumerate(attributes):
            self.attributes[i] = Attribute(KINDS[kind], size)
        for i, (argument, offset) in enumerate(positions):
            self.positions[i] = Position(argument, offset)
        for i, atom in enumerate(sources[:len(loose_sources)]):
            self.sources[i] = Source(positions.index(atom[2:]), fields.index(atom[:2]))
        self.conjunctions = <Conjunction*>resized(NULL, len(parsed) * sizeof(Conjunction))
        for i, text in enumerate(loose + grouped):
            self.conjunctions[i].seed = to_key(fold_text(TEXT, str(text)))
            self.conjunctions[i].size = len(parsed[text])
            for term, atom in enumerate(parsed[text]):
                if i >= len(loose):
                    self.conjunctions[i].terms[term] = attributes.index(atom[:2])
                elif atom.kind == "value":
                    self.conjunctions[i].terms[term] = atom.argument
                else:
                    self.conjunctions[i].terms[term] = MOST_ATOMS + sources.index(atom)
        end = len(loose)
        for i, texts in enumerate(groups):
            self.groups[i] = Group(positions.index(parsed[texts[0]][0][2:]), end, end + len(texts))
            end += len(texts)
        self.n_attributes, self.n_positions, self.n_groups = len(attributes), len(positions), len(groups)
        self.n_loose, self.n_grouped, self.n_sources = len(loose), len(grouped), len(loose_sources)
        return 0

    cdef int start_lexicon(self) except -1:
        cdef Lexicon lexicon = Lexicon(self.n_groups * sizeof(Bag) + (self.n_attributes + self.n_grouped) * 8)
        cdef Word before = self.new_word(lexicon, None, 0), after = self.new_word(lexicon, None, 1)
        self.lexicon, self.before, self.after = lexicon, before, after
        return 0

    cdef Word new_word(self, Lexicon lexicon, text, int side) except NULL:
        """The word type of `text` or, for None, the padding on one side of the sentence."""
        cdef Py_ssize_t g, i
        cdef Word word = <Word>lexicon.new_record()
        cdef uint64_t* hashes = <uint64_t*>(word + self.n_groups)
        if text is None:
            for i in range(self.n_attributes):
                hashes[i] = PADDING + side
        else:
            describe(<str>text if type(text) is str else str.__str__(text), self.attributes, self.n_attributes, hashes)
        cdef uint64_t* key = hashes + self.n_attributes
        for g in range(self.n_groups):
            word[g] = Bag(0, self.groups[g].end - self.groups[g].start, self.n_bags, key)
            self.n_bags += 1
            for i in range(self.groups[g].start, self.groups[g].end):
                key[0] = conjoin(&self.conjunctions[i], hashes)
                word[g].digest += key[0]
                key += 1
        return word


@cython.final
@cython.no_gc_clear
cdef class Tokens:
    """A sentence as one set of templates has read it."""

    cdef Templates templates
    cdef tuple source  # the templates, the tokens and any `extras`
    cdef uint64_t* rows  # [size + 2][stride], padded at both ends: the `Word`, its loose attributes, and the columns
    cdef Py_ssize_t size
    cdef Py_ssize_t stride
    cdef bint has_objects  # some token could be made to point back at its example
    cdef object owner  # of all that examples point to
    cdef list vector_places  # the arguments of `at` whose words' vectors and extras count; None if there are none
    cdef tuple extras  # for each of those, lists with an Example for each word
    cdef const signed char* levels  # [size][dimensions]
    cdef const uint64_t* vector_keys  # [len(vector_places)][dimensions]
    cdef Py_ssize_t dimensions
    cdef uint64_t serial  # tells it from every other sentence

    def __cinit__(self):
        global n_sentences
        self.serial = n_sentences = n_sentences + 1

    def __dealloc__(self):
        PyMem_Free(self.rows)

    def __len__(self):
        return self.size

    def at(self, *arguments):
        """The `Example` for one token index per place, then one string or integer per value.

        An index outside the sentence, such as -1, means that there is no such token, and so no neighbour of it.
        """
        if self.templates is None:
            raise TypeError("Tokens come from Templates.read")
        cdef Py_ssize_t i, n_places = len(self.templates.places), count = len(arguments)
        cdef uint64_t[2 * MOST_ATOMS] given
        cdef uint64_t digest = fold(NUMBER, self.serial)
        cdef bint is_flat = True
        if count != n_places + len(self.templates.values):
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

    cdef int attach(self, vectors, extras) except -1:
        cdef tuple places = self.templates.vectors
        if vectors is not None:
            if not (isinstance(vectors, ndarray) and vectors.dtype == INT8 and len(shape := vectors.shape) == 2):
                raise L2SError("a sentence's vectors must be a 2-D array of int8")
            if shape[0] != self.size or not 0 < shape[1] <= limits.DIMENSIONS:
                raise L2SError(f"there are {self.size} tokens, but their vectors have the shape {shape}")
            levels, keys = vectors.tobytes(), vector_keys(places, shape[1])
            self.owner, self.dimensions = (self.owner, levels, keys), shape[1]
            self.levels, self.vector_keys = <const signed char*><char*>levels, <const uint64_t*><char*>keys
        if extras:
            extras = [(texts, list(tokens)) for texts, tokens in extras]
            if any([len(tokens) != self.size for _, tokens in extras]):
                raise L2SError(f"there are {self.size} tokens, but their extra features are of another sentence")
            self.extras = tuple([tuple([tuple(at(a, b, place)) for a, b in extras]) for place in places])
            self.source = (*self.source, self.extras)
        self.vector_places = self.templates.vector_places
        return 0

    cdef int add_attached(self, Example example, const uint64_t* given) except -1:
        cdef Py_ssize_t i, word, size = self.dimensions
        for i in range(len(self.vector_places)):
            word = <Py_ssize_t>given[<Py_ssize_t>self.vector_places[i]]
            if 0 <= word < self.size and size:
                example.add_vector(new_vector(self.levels + word * size, self.vector_keys + i * size, size))
            if 0 <= word < self.size and self.extras is not None:
                for examples in <tuple>self.extras[i]:
                    example.add_example(<Example>(<tuple>examples)[word])
        return 0

    cdef Example example(self, uint64_t* found, arguments):
        """`found` holds the arguments' places and hashes, and has room for the sources' hashes from MOST_ATOMS on."""
        cdef Templates plan = self.templates
        cdef Example example = Example.__new__(Example)
        cdef const uint64_t* rows[MOST_ATOMS]
        cdef Py_ssize_t i, place, size = self.size, stride = self.stride
        cdef Py_ssize_t n_loose = plan.n_loose, n_groups = plan.n_groups
        for i in range(plan.n_positions):
            place = <Py_ssize_t>found[plan.positions[i].argument]
            place += plan.positions[i].offset * (<size_t>place < <size_t>size)
            rows[i] = self.rows + (max(-1, min(size, place)) + 1) * stride
        for i in range(plan.n_sources):
            found[MOST_ATOMS + i] = rows[plan.sources[i].position][plan.sources[i].field]
        if n_loose > FEW or n_groups > FEW:
            example.reserve(n_loose)
            example.reserve_bags(n_groups)
        cdef uint64_t key, total = 0
        cdef uint64_t* keys = example.keys
        cdef const Conjunction* conjunctions = plan.conjunctions
        for i in range(n_loose):
            keys[i] = key = conjoin(&conjunctions[i], found)
            total += key
        for i in range(n_groups):
            example.bags[i] = <Word>rows[plan.groups[i].position][0] + i
            total += example.bags[i].digest
        example.size, example.n_bags, example.owner = n_loose, n_groups, self.owner
        example.source, example.arguments = example.hold(self.source) if self.has_objects else self.source, arguments
        example.digest = to_key(total)  # as `seal` has it
        if self.vector_places is not None:
            self.add_attached(example, found)
            example.seal()
        return example


cdef inline uint64_t conjoin(const Conjunction* conjunction, const uint64_t* found) noexcept:
    cdef uint64_t hash = fold(conjunction.seed, found[conjunction.terms[0]])
    cdef int term, size = conjunction.size
    if size > 1:
        hash = fold(hash, found[conjunction.terms[1]])
        if size > 2:
            hash = fold(hash, found[conjunction.terms[2]])
            for term in range(3, size):
                hash = fold(hash, found[conjunction.terms[term]])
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


cdef list at(texts, list tokens, place):
    return templates_at(tuple(texts), place)(tokens)


@lru_cache(maxsize=32)
def templates_at(tuple texts, place):
    """The templates with keys of their own for a place."""
    return Templates(*[placed(text, place) for text in texts], places=[place])


@lru_cache(maxsize=64)
def vector_keys(tuple places, Py_ssize_t size):
    """The keys of a vector's dimensions at each place, as bytes."""
    keys = [to_key(fold(to_key(fold_text(VECTOR, str(place))), i)) for place in places for i in range(size)]
    return np.array(keys, np.uint64).tobytes()


def _restore(templates, places, values, vectors=None):
    return Templates(*templates, places=places, values=values, vectors=vectors)
