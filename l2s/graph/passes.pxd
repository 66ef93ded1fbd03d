from l2s.graph.layers cimport Step


# `steps` has `count` entries and one more. Arrays by state are in the layout of `place`; the others are by edge.
cdef int backward(
    const Step* steps, Py_ssize_t count, const double* scores, const unsigned char* mask, double* to_go, double* shares
) except -1
cdef int forward(const Step* steps, Py_ssize_t count, double* shares, double* reached) except -1
cdef list best_edges(
    const Step* steps, Py_ssize_t count, const double* scores, const unsigned char* mask, const double* to_go,
    list options,
)
cdef int stake(
    const Step* steps, Py_ssize_t count, const double* rival, const double* good, const double* stakes, double* gradient
) except -1


cdef inline Py_ssize_t place(const Step* steps, Py_ssize_t step) noexcept:
    """Of a step's first state. Before each step's states is a place for the end."""
    return steps[step].state + step + 1
