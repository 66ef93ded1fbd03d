cimport cython
from libc.math cimport fabs

from l2s.graph.call cimport Call
from l2s.graph.walker cimport Walker


@cython.final
cdef class Teacher:
    cdef Walker path  # the good one, while roll-outs wait on it; else None
    cdef list calls  # its decisions
    cdef list costs  # by step: the roll-outs' costs by option, as bytes of doubles; None where there are none yet
    cdef set overruled  # the steps at which no option of the oracle's is a cheapest
    cdef readonly bint has_oracle  # the reference had an opinion somewhere

    cdef int study(self, Walker path, bint eager) except -1
    cdef int regrets(self, Call call, double* regrets) except -1
    cdef double regret(self, Call call, Py_ssize_t option) except? -1
    cdef Call counterpart(self, Call call)


cdef inline bint is_least(double cost, double least) noexcept:
    return cost <= least + 1e-12 * (fabs(least) + fabs(cost))  # equal losses, summed in another order
