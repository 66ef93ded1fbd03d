cdef bint inside_block() except -1
