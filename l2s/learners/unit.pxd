cimport cython


cdef enum:
    OCTAVES = 256  # from 2 ** -128 up


@cython.final
cdef class Unit:
    cdef double counts[OCTAVES]  # of the values in each octave
    cdef double totals[OCTAVES]  # their sums
    cdef int low, high  # the octaves outside this range, `high` included, are empty
    cdef double only  # the value, while all have been the same, as is usual; else 0
    cdef readonly double inverse  # of the unit; 1 until a value has been added

    cdef void add(self, double value, double count) noexcept nogil
    cdef void refresh(self) noexcept nogil
