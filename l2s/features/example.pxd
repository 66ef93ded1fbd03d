cimport cython
from libc.stdint cimport uint32_t, uint64_t


cdef enum:
    FEW = 5


# Features that many examples share, such as all that one word says at one offset.
# A learner whose weights stand still can sum a bag once and remember it by its digest.
cdef struct Bag:
    uint64_t digest
    int size
    uint32_t serial  # counts up from bag to bag, so that a cache can pack them, the commonest first
    uint64_t* keys


# A word's vector, which stays in the encoder's compact form: feature i has the value `levels[i] + 0.5`.
cdef struct Vector:
    const signed char* levels  # [size]
    const uint64_t* keys  # [size]
    Py_ssize_t size
    uint64_t digest


@cython.final
@cython.no_gc_clear
cdef class Example:
    cdef uint64_t digest  # of all the features; 0 only while the example is being built
    cdef object label  # must follow `digest`, from which its slot is found
    cdef uint64_t* keys  # [size], in room for `room`: the features that are in no bag
    cdef float* values  # [size], finite and not 0; NULL if all are 1
    cdef int size
    cdef int room
    cdef const Bag** bags  # [n_bags]; their features have the value 1
    cdef int n_bags
    cdef int n_vectors
    cdef Vector* vectors  # [n_vectors]
    cdef Py_ssize_t width  # the total length of the arrays and sparse rows among the features
    cdef object owner  # keeps the bags and vectors alive
    cdef object source  # what it was made from: see `origin`
    cdef object arguments  # for templates: the token's index, or the arguments of `Tokens.at`
    cdef uint64_t few_keys[FEW]  # where `keys` and `bags` point while they fit
    cdef const Bag* few_bags[FEW]

    cdef object hold(self, value)
    cdef int reserve(self, Py_ssize_t more) except -1
    cdef int reserve_bags(self, Py_ssize_t more) except -1
    cdef int add(self, uint64_t key, double value) except -1
    cdef int add_features(self, features, uint64_t prefix) except -1
    cdef int add_named(self, uint64_t name, value, source) except -1
    cdef int add_array(self, array) except -1
    cdef int add_sparse(self, row) except -1
    cdef int add_vector(self, Vector vector) except -1
    cdef int add_example(self, Example other) except -1
    cdef void seal(self) noexcept nogil

    cdef inline int add_key(self, uint64_t key) except -1:
        """Add a feature whose value is 1."""
        if self.values or self.size == self.room:
            return self.add(key, 1)
        self.keys[self.size] = key
        self.size += 1
        return 0


cdef Example as_example(features)
cdef Vector new_vector(const signed char* levels, const uint64_t* keys, Py_ssize_t size) noexcept nogil
