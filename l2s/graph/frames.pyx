"""Whether the running function is in a `with` or `try` block.

Such a block may hold what belongs to the whole thread, such as a lock or PyTorch's grad mode. A run that waited
inside it would keep that from the other runs, or hand it back in the wrong order.
"""

import dis
from functools import lru_cache


cdef extern from "Python.h":
    void* PyEval_GetFrame()


cdef bint inside_block() except -1:
    """It looks at every Python frame of the current greenlet."""
    cdef void* top = PyEval_GetFrame()
    frame = <object>top if top else None
    while frame is not None:
        code = frame.f_code
        if code.co_exceptiontable and _is_handled(code, frame.f_lasti):
            return True
        frame = frame.f_back
    return False


@lru_cache(maxsize=256)
def _is_handled(code, offset):
    """Whether an exception at an instruction would reach a handler that the programmer wrote."""
    entries, seen = dis.Bytecode(code).exception_entries, set()
    while offset not in seen:
        seen.add(offset)
        for entry in entries:
            if entry.start <= offset < entry.end:
                offset = entry.target
                # The compiler's own handlers, as for a comprehension, only tidy up and raise again.
                if code.co_code[offset] == dis.opmap["PUSH_EXC_INFO"]:
                    return True
                break
    return False
