# Growable C arrays.
from cpython.mem cimport PyMem_Calloc, PyMem_Realloc


cdef inline void* resized(void* memory, size_t size) except NULL:
    """`realloc`, with a MemoryError in place of NULL. Free the result with `PyMem_Free`."""
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError()
    return memory


cdef inline void* zeros(size_t size) except NULL:
    """`calloc`, likewise."""
    cdef void* memory = PyMem_Calloc(size + 1, 1)
    if memory == NULL:
        raise MemoryError()
    return memory


cdef inline void* grown(void* memory, Py_ssize_t* room, Py_ssize_t size, size_t item) except NULL:
    """An array that holds at least `size` items. Its `room` doubles, so that appending takes constant time."""
    if size > room[0]:
        memory = resized(memory, (2 * size + 30) * item)
        room[0] = 2 * size + 30
    return memory


cdef inline int succeed(int status) except -1 nogil:
    """Raise if a C function ran out of memory."""
    if status:
        raise MemoryError()
    return 0
