"""Examples: the features of one decision, hashed once."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject, PyTypeObject
from cpython.type cimport PyType_Modified
from libc.math cimport fabs
from libc.string cimport memcpy

from l2s._util.csrc cimport fold, to_key
from l2s.features.hashing cimport TEXT, column_key, fold_text
from l2s._util.memory cimport resized

import marshal
from collections.abc import Mapping
from numbers import Real

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError
from l2s.features.sparse import require_convertible


cdef extern from "Python.h":
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()
    bint PyObject_IS_GC(object value)
    bint PyObject_GC_IsTracked(object value)
    void PyObject_GC_Track(PyObject* value)
    void PyObject_GC_UnTrack(PyObject* value)

cdef extern from "structmember.h":
    enum:
        T_OBJECT_EX, READONLY
    ctypedef struct PyMemberDef:
        const char* name
        int type
        Py_ssize_t offset
        int flags
        const char* doc
    object PyDescr_NewMember(PyTypeObject* owner, PyMemberDef* member)

cdef double LARGEST = limits.VALUE
cdef double SMALLEST = 1 / limits.VALUE  # a step is divided by the value, and must stay finite
cdef Py_ssize_t MOST_FEATURES = limits.FEATURES
cdef object ndarray = np.ndarray

# Only built-in types may stand in the tuple of an `isinstance`: for others, Cython drops an error such as Ctrl-C.


@cython.final
@cython.no_gc_clear
@cython.freelist(64)
cdef class Example:
    """The features of one decision, hashed once and immutable, with an optional label.

    `features` is a list of strings, a dict as python-crfsuite reads it, a 1-D numpy array, a scipy
    sparse row, another `Example`, or a list that mixes these.
    """

    def __cinit__(self):
        self.keys, self.room, self.bags = self.few_keys, FEW, self.few_bags
        PyObject_GC_UnTrack(<PyObject*>self)  # see `hold`

    def __init__(self, features, label=None):
        if self.digest:
            raise TypeError("an Example is immutable")
        self.label = self.hold(label)
        self.add_features(features, TEXT)
        self.seal()
        self.source = self.hold(packed(features))

    def __dealloc__(self):
        if type(self.label) is Example or type(self.source) is Example:
            # Python frees nested tuples without recursion, so a long chain does not overflow the stack.
            self.label, self.source = None, (self.label, self.source)
        if self.keys != self.few_keys:
            PyMem_Free(self.keys)
        if self.bags != self.few_bags:
            PyMem_Free(self.bags)
        if self.values:
            PyMem_Free(self.values)
        if self.vectors:
            PyMem_Free(self.vectors)

    def __len__(self):
        return len(self.hashed())

    def __repr__(self):
        return f"Example(<{len(self)} features>, label={self.label!r})"

    def __reduce__(self):
        return from_hashed, (self.hashed(), self.width, self.label)

    def origin(self):
        """For naming the features: (what they were made from, the templates' arguments or None, the arrays' width)."""
        return unpacked(self.source), self.arguments, self.width

    def hashed(self):
        """Each feature's 64-bit key and its value."""
        shared = [(self.bags[b].keys[i], 1.0) for b in range(self.n_bags) for i in range(self.bags[b].size)]
        for vector in self.vectors[:self.n_vectors]:
            shared += [(vector.keys[i], vector.levels[i] + 0.5) for i in range(vector.size)]
        return shared + [(self.keys[i], self.values[i] if self.values else 1.0) for i in range(self.size)]

    cdef object hold(self, value):
        """Return what is to become a field. Only an example that might be part of a cycle is shown to the collector."""
        if PyObject_IS_GC(value) and not PyObject_GC_IsTracked(self):
            PyObject_GC_Track(<PyObject*>self)
        return value

    cdef int reserve(self, Py_ssize_t more) except -1:
        cdef Py_ssize_t room = self.size + more
        if room <= self.room:
            return 0
        if room > MOST_FEATURES:
            raise L2SError(f"an example has more than {MOST_FEATURES:,} features, which is the limit")
        room = max(room, min(2 * self.room, MOST_FEATURES))
        self.keys = <uint64_t*>outgrown(self.keys, self.few_keys, sizeof(self.few_keys), room * sizeof(uint64_t))
        if self.values:
            self.values = <float*>resized(self.values, room * sizeof(float))
        self.room = room
        return 0

    cdef int reserve_bags(self, Py_ssize_t more) except -1:
        cdef size_t size = (self.n_bags + more) * sizeof(Bag*)
        if size > sizeof(self.few_bags):
            self.bags = <const Bag**>outgrown(self.bags, self.few_bags, sizeof(self.few_bags), size)
        return 0

    cdef int add(self, uint64_t key, double value) except -1:
        if fabs(value) < SMALLEST:
            return 0
        self.reserve(1)
        if value != 1 and self.values == NULL:
            self.values = <float*>resized(NULL, self.room * sizeof(float))
            for i in range(self.size):
                self.values[i] = 1
        self.keys[self.size] = key
        if self.values:
            self.values[self.size] = <float>value
        self.size += 1
        return 0

    cdef int add_features(self, features, uint64_t prefix) except -1:
        """Add any form of features. Names are hashed on from `prefix`, the names of the dicts around them."""
        if isinstance(features, (list, tuple)):
            self.reserve(len(features))
            for feature in features:
                if isinstance(feature, str):
                    self.add_key(to_key(fold_text(prefix, <str>feature)))
                elif type(feature) is Example:
                    self.add_example(<Example>feature)
                elif isinstance(feature, (list, tuple)) or isinstance(feature, Real):
                    raise L2SError(
                        f"a list of features holds {feature!r:.60}; give names as strings, "
                        "and numbers in a dict or a numpy array"
                    )
                else:
                    self.add_features(feature, prefix)
        elif type(features) is dict:
            self.reserve(len(<dict>features))
            for name, value in (<dict>features).items():
                if not isinstance(name, str):
                    raise L2SError(f"the feature name {name!r} is not a string")
                self.add_named(fold_text(prefix, <str>name), value, name)
        elif type(features) is Example:
            self.add_example(<Example>features)
        elif isinstance(features, ndarray):
            self.add_array(features)
        elif isinstance(features, (set, frozenset)):
            self.add_features(sorted(features, key=str), prefix)
        elif hasattr(features, "tocoo"):
            self.add_sparse(features)
        elif isinstance(features, Mapping):
            self.add_features(dict(features), prefix)
        else:
            raise L2SError(
                f"features cannot be {features!r:.60}; give an Example, a list of strings, a dict, "
                "a 1-D numpy array or a scipy sparse row; a tensor needs learner=l2s.integrations.torch.Neural(...)"
            )
        return 0

    cdef int add_named(self, uint64_t name, value, source) except -1:
        if isinstance(value, str):
            return self.add_key(to_key(fold_text(fold(name, ord(":")), <str>value)))
        if isinstance(value, (float, int)) or isinstance(value, np.bool_) or isinstance(value, Real):
            return self.add(to_key(name), checked(value, source))
        if isinstance(value, (dict, list, tuple, set, frozenset)):
            Py_EnterRecursiveCall(" in a dict of features")
            try:
                return self.add_features(value, fold(name, ord(":")))
            finally:
                Py_LeaveRecursiveCall()
        raise L2SError(
            f"the feature {source!r} is {value!r:.60}; its value must be a string, a number, "
            "a list of strings or a dict"
        )

    cdef int add_array(self, array) except -1:
        if array.ndim == 1 and array.dtype.kind in "UT":
            return self.add_features(array.tolist(), TEXT)
        if array.ndim != 1 or array.dtype.kind not in "biuf":
            raise L2SError(f"an array of features must be 1-D and numeric, not {array.dtype} {array.shape}")
        cdef Py_buffer view
        cdef Py_ssize_t i, size
        cdef double value
        PyObject_GetBuffer(np.ascontiguousarray(array, np.float64), &view, PyBUF_C_CONTIGUOUS)
        size = view.len // sizeof(double)
        try:
            for i in range(size):
                value = (<double*>view.buf)[i]
                if value != 0:
                    self.add(column_key(self.width + i), value if fabs(value) <= LARGEST else checked(value, i))
        finally:
            PyBuffer_Release(&view)
        self.width += size
        return 0

    cdef int add_sparse(self, row) except -1:
        shape = row.shape
        if len(shape) != 1 and shape[0] != 1:
            raise L2SError(f"sparse features must be one row, not of shape {shape}")
        if row.format != "csr":
            require_convertible(row)
            row = row.tocsr()
        for column, value in zip(row.indices.tolist(), row.data.tolist()):
            self.add(column_key(self.width + column), checked(value, column))
        self.width += shape[len(shape) - 1]
        return 0

    cdef int add_vector(self, Vector vector) except -1:
        self.vectors = <Vector*>resized(self.vectors, (self.n_vectors + 1) * sizeof(Vector))
        self.vectors[self.n_vectors] = vector
        self.n_vectors += 1
        return 0

    cdef int add_example(self, Example other) except -1:
        cdef Py_ssize_t i
        if other.width and self.width:
            raise L2SError("an Example made from an array must come before any other array in its list")
        self.reserve(other.size)
        if self.values or other.values:
            for i in range(other.size):
                self.add(other.keys[i], other.values[i] if other.values else 1)
        else:
            memcpy(self.keys + self.size, other.keys, other.size * sizeof(uint64_t))
            self.size += other.size
        for i in range(other.n_vectors):
            self.add_vector(other.vectors[i])
        if other.n_bags or other.n_vectors:
            self.reserve_bags(other.n_bags)
            self.owner = (self.owner, other.owner)
            for i in range(other.n_bags):
                self.bags[self.n_bags + i] = other.bags[i]
            self.n_bags += other.n_bags
        self.width += other.width
        return 0

    cdef void seal(self) noexcept nogil:
        # A sum, so that the order of a dict's keys does not count.
        cdef uint64_t digest = self.width
        cdef Py_ssize_t i
        for i in range(self.n_bags):
            digest += self.bags[i].digest
        for i in range(self.size):
            digest += fold(self.keys[i], (<uint32_t*>self.values)[i]) if self.values else self.keys[i]
        for i in range(self.n_vectors):
            digest += self.vectors[i].digest
        self.digest = to_key(digest)


# `label` is a read-only slot and not a property: the interpreter reads a slot without any call.
cdef Example probe = Example(())
cdef Py_ssize_t label_offset = <char*>(&probe.digest + 1) - <char*><void*>probe
cdef PyMemberDef LABEL = PyMemberDef("label", T_OBJECT_EX, label_offset, READONLY, NULL)
(<dict>(<PyTypeObject*>Example).tp_dict)["label"] = PyDescr_NewMember(<PyTypeObject*>Example, &LABEL)
PyType_Modified(Example)


cdef Vector new_vector(const signed char* levels, const uint64_t* keys, Py_ssize_t size) noexcept nogil:
    cdef uint64_t eight, digest = keys[0]
    cdef Py_ssize_t start
    for start in range(0, size, 8):
        eight = 0
        if start + 8 <= size:
            memcpy(&eight, levels + start, 8)
        else:
            memcpy(&eight, levels + start, size - start)
        digest = fold(digest, eight)
    return Vector(levels, keys, size, digest)


cdef void* outgrown(void* memory, const void* inside, size_t inside_size, size_t size) except NULL:
    """Resize an array that may still lie inside its object."""
    return resized(memory, size) if memory != inside else memcpy(resized(NULL, size), inside, inside_size)


cdef object packed(features):
    """A compact copy of features that have names, so that an Example does not keep their strings alive."""
    if not isinstance(features, (list, tuple, dict, set, frozenset)):
        return features if type(features) is Example else None
    cdef bint are_names = type(features) is list
    for value in (<dict>features).values() if isinstance(features, dict) else features:
        if type(value) not in (str, float, bool, int):
            return features.copy() if hasattr(features, "copy") else features
        are_names &= type(value) is str
    if are_names and (text := "\n".join(features)).count("\n") == len(features) - 1:
        return text
    try:
        return marshal.dumps(features, 2)
    except ValueError:  # a subclass
        return features


cdef object unpacked(source):
    return marshal.loads(source) if type(source) is bytes else source.split("\n") if type(source) is str else source


cdef double checked(double value, name) except? -1:
    if not fabs(value) <= LARGEST:
        raise L2SError(f"the feature {name!r} is {value}; values must be finite, and within ±{LARGEST:g}")
    return value


cdef Example as_example(features):
    """The `Example` for any form of features, or for a function that returns one."""
    if type(features) is not Example and callable(features):
        features = features()
    return <Example>features if type(features) is Example else new_example(features)


cdef inline Example new_example(features):
    cdef Example example = Example.__new__(Example)
    example.add_features(features, TEXT)
    example.seal()
    example.source = example.hold(features)
    return example


def examples_of(tokens, labels):
    """A `prepare` for tokens that are their own features. It is quicker than `Example`, which also copies names."""
    if isinstance(tokens, (str, dict)) or not hasattr(tokens, "__len__"):
        raise L2SError(f"a sequence is a list with each token's features, not {tokens!r:.60}; X is a list of those")
    if labels is not None and (isinstance(labels, str) or not hasattr(labels, "__len__") or len(labels) != len(tokens)):
        raise L2SError(f"there are {len(tokens)} tokens, but the labels are {labels!r:.60}")
    cdef list examples = [new_example(features) for features in tokens]
    for example, label in zip(examples, () if labels is None else labels):
        (<Example>example).label = (<Example>example).hold(label)
    return examples


def from_hashed(hashed, width, label):
    """The inverse of `Example.hashed`."""
    cdef Example example = Example.__new__(Example)
    for key, value in hashed:
        example.add(key | 1, checked(value, key))
    example.width, example.label = width, example.hold(label)
    example.seal()
    return example
