from libc.stdint cimport uint64_t


cdef uint64_t checksum(features) except? 0
