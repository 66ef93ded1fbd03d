"""A quick test of whether features that have been hashed once are still the same.

It leans on the hashes that strings keep, so it is many times quicker than making an `Example`, and holds only
within one process. Equal features in another form may differ in it.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy

from l2s._util.csrc cimport fold, to_key
from l2s.features.example cimport Example

import numpy as np

cdef object ndarray = np.ndarray


cdef uint64_t checksum(features) except? 0:
    """0 for a form that it does not know, such as a function."""
    return of_features(features, 0)


cdef inline uint64_t of_value(value, int depth) except? 0:
    cdef double number
    cdef uint64_t bits = 0
    if type(value) is str:
        return <uint64_t>hash(value) | 1
    if type(value) is float or type(value) is bool:
        number = value
        memcpy(&bits, &number, sizeof(bits))
        return to_key(bits)
    return of_features(value, depth + 1)


cdef uint64_t of_features(features, int depth) except? 0:
    cdef uint64_t part, total = 0
    if type(features) is Example:
        return (<Example>features).digest
    if depth > 8:
        return 0
    if type(features) is list or type(features) is tuple:
        for value in features:
            part = of_value(value, depth)
            if part == 0:
                return 0
            total = fold(total, part)
    elif type(features) is dict:
        for name, value in (<dict>features).items():
            part = of_value(value, depth)
            if part == 0:
                return 0
            total += fold(<uint64_t>hash(name), part)
    elif type(features) is int:
        return of_value(float(features), depth)
    elif type(features) is ndarray:
        return of_array(features)
    elif getattr(features, "format", None) == "csr":
        return of_features((features.indices, features.data), depth)
    else:
        return 0
    return to_key(total)


cdef uint64_t of_array(array) except? 0:
    cdef Py_buffer view
    cdef Py_ssize_t i
    cdef uint64_t bits, total = 0
    if array.dtype.kind not in ("f", "i", "u", "b"):
        return 0
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef bint plain = view.ndim == 1 and view.itemsize <= 8
    for i in range(view.shape[0] if plain else 0):
        bits = 0
        if view.itemsize == 8:
            memcpy(&bits, <char*>view.buf + i * view.strides[0], 8)
        elif view.itemsize == 4:
            memcpy(&bits, <char*>view.buf + i * view.strides[0], 4)
        else:
            memcpy(&bits, <char*>view.buf + i * view.strides[0], view.itemsize)
        total += fold(fold(0, i), bits ^ bits >> 32)
    PyBuffer_Release(&view)
    return to_key(total) if plain else 0
