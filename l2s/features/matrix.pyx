"""A numpy or scipy matrix whose rows become examples without the GIL."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs
from libc.stdint cimport uint64_t

from l2s._util.csrc cimport prefetch
from l2s.features.example cimport FEW
from l2s.features.hashing cimport column_key
from l2s._util.memory cimport resized

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError

cdef double LARGEST = limits.VALUE, SMALLEST = 1 / limits.VALUE


@cython.final
@cython.no_gc
cdef class Cursor:
    def __cinit__(self):
        self.example = Example.__new__(Example)

    def __dealloc__(self):
        self.example.values = NULL
        PyMem_Free(self.values)


@cython.final
cdef class Matrix:
    """A 2-D array, or a sparse matrix in CSR form, of float32 or float64. It is not copied."""

    def __cinit__(self, matrix):
        self.height, self.width = matrix.shape
        if isinstance(matrix, np.ndarray):
            starts, columns, values = np.arange(self.height + 1) * self.width, None, matrix.ravel()
        else:
            starts, values = matrix.indptr, np.ascontiguousarray(matrix.data)
            columns = np.ascontiguousarray(matrix.indices, np.intc)
        starts = np.ascontiguousarray(starts, np.longlong)
        lengths, entries = np.diff(starts), len(values if columns is None else columns)
        if len(lengths) != self.height or starts[0] or lengths.min(initial=0) < 0 or not (
            starts[self.height] <= entries == len(values) == values.size and (columns is None or columns.ndim == 1)
        ):
            raise L2SError("the sparse matrix is malformed: its row pointers do not fit its entries")
        if self.width >= 2**31:
            raise L2SError(f"the matrix has {self.width:,} columns; the limit is {2**31 - 1:,}")
        self.longest = lengths.max(initial=0)
        values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
        self.owners, self.view.height, self.view.width = (starts, columns, values), self.height, self.width
        self.view.starts = <const long long*>address(starts)
        if columns is not None:
            self.view.columns = <const int*>address(columns)
        if values.dtype == np.float32:
            self.view.singles = <const float*>address(values)
        else:
            self.view.doubles = <const double*>address(values)

    def digests(self):
        """A hash of each row's content, whichever form the matrix has."""
        cdef uint64_t[::1] digests = np.empty(self.height, np.uint64)
        cdef Cursor cursor = self.cursor()
        cdef Py_ssize_t row
        with nogil:
            for row in range(self.height):
                self.load(row, cursor)
                digests[row] = cursor.example.digest
        return np.asarray(digests)

    def examples(self):
        """An `Example` for each row."""
        cdef list examples = []
        cdef Cursor cursor = self.cursor()
        cdef Example example
        for row in range(self.height):
            self.load(row, cursor)
            example = Example.__new__(Example)
            example.add_example(cursor.example)
            example.width = self.width
            example.seal()
            examples.append(example)
        return examples

    cdef Cursor cursor(self):
        cdef Cursor cursor = Cursor.__new__(Cursor)
        cursor.example.reserve(self.longest + FEW + 1)  # so that its keys lie outside it, and can be exchanged
        cursor.values = <float*>resized(NULL, cursor.example.room * sizeof(float))
        return cursor

    cdef int load(self, Py_ssize_t row, Cursor cursor) except -1 nogil:
        cdef Py_ssize_t entry, first = self.view.starts[row], size = 0
        cdef const int* columns = self.view.columns
        cdef const float* singles = self.view.singles
        cdef const double* doubles = self.view.doubles
        cdef uint64_t* keys = cursor.example.keys
        cdef float* values = cursor.values
        cdef bint plain = True, finite = True
        cdef double value
        for entry in range(first, self.view.starts[row + 1]):
            value = singles[entry] if singles else doubles[entry]
            keys[size], values[size] = column_key(columns[entry] if columns else entry - first), <float>value
            size += fabs(value) >= SMALLEST
            finite &= fabs(value) <= LARGEST
            plain &= (value == 1) | (value == 0)
        if not finite:
            refuse(row)
        cursor.example.size, cursor.example.values = size, NULL if plain else values
        cursor.example.seal()
        return 0

    cdef void expect(self, Py_ssize_t row) noexcept nogil:
        """Start to load a row's entries."""
        cdef Py_ssize_t entry
        for entry in range(self.view.starts[row], min(self.view.starts[row + 1], self.view.starts[row] + 64), 8):
            if self.view.columns:
                prefetch(&self.view.columns[entry])
            prefetch(<void*>(self.view.doubles + entry) if self.view.doubles else <void*>(self.view.singles + entry))


cdef const void* address(array) except? NULL:
    return <const void*><size_t>array.ctypes.data


cdef int refuse(Py_ssize_t row) except -1 with gil:
    raise L2SError(f"row {row} of X holds NaN, infinity or a value past ±{LARGEST:g}")
