# C types for transitions.py.
cimport cython


@cython.final
cdef class Gold:
    cdef readonly list heads, true_heads, labels
    cdef readonly list n_rights  # by word, how many dependents follow it


# Fields that features only pass on to `Tokens.at` are objects, so that they are boxed once.
@cython.final
cdef class Arc:
    cdef readonly Py_ssize_t word, head
    cdef readonly object label
    cdef readonly object number  # the label's
    cdef readonly Py_ssize_t inner  # the head's previous dependent on this side, or NOWHERE
    cdef readonly object inner_number
    cdef readonly object bits  # the labels of all its dependents on this side
    cdef readonly Arc earlier  # the arc made before this one, whatever its head


@cython.final
cdef class Stack:
    cdef readonly Py_ssize_t word, depth
    cdef readonly Arc left, right  # NO_ARC where the word has no dependent
    cdef readonly Stack below


@cython.final
cdef class Pending:
    cdef Py_ssize_t head, count  # count > 0
    cdef Pending outer


cdef Arc NO_ARC
cdef Stack EMPTY
cdef Pending NONE_PENDING
cdef tuple BITS, ONLY_SHIFT, ONLY_LEFT, ONLY_RIGHT, NO_RIGHT, ANY


@cython.locals(arc=Arc)
cdef Arc new_arc(Py_ssize_t word, Py_ssize_t head, label, number, Arc inner, Arc earlier)


@cython.locals(stack=Stack)
cdef Stack pushed(Stack below, Py_ssize_t word, Arc left, Arc right)


@cython.locals(inner=Pending)
cdef Pending added(Pending pending, Py_ssize_t head, Py_ssize_t count)
cdef Py_ssize_t count_of(Pending pending, Py_ssize_t head) noexcept

cdef class Tree


@cython.final
cdef class State:
    cdef readonly Py_ssize_t root
    cdef readonly Gold gold  # None at prediction
    cdef readonly Stack stack
    cdef readonly Py_ssize_t next
    cdef readonly Arc next_left  # the outermost arc of the next word, which has none on its right
    cdef readonly Arc arcs  # the latest first
    cdef Pending from_stack, from_buffer  # by where their heads are; kept only if there is a gold tree
    cdef public Tree tree  # None until the moves are over
    cdef public Py_ssize_t turn  # in `tree.movable`
    cdef Arc lowered  # the words that have moved, with their new heads; the rightmost first

    @cython.locals(twin=State)
    cpdef State copy(self)
    cpdef tuple moves(self)
    cpdef Py_ssize_t head_after(self, move) except? -1
    cpdef Arc outermost(self, Py_ssize_t head, bint on_left)

    @cython.locals(word=Py_ssize_t, head=Py_ssize_t)
    cpdef shift(self)

    @cython.locals(word=Py_ssize_t, rest=Stack)
    cpdef attach(self, Py_ssize_t head, label, number)

    @cython.locals(stack=Stack, head=Py_ssize_t, lost=Py_ssize_t, reachable=bint)
    cpdef Py_ssize_t cost(self, move) except -1

    @cython.locals(arc=Arc, first=Py_ssize_t)
    cpdef list hosts(self, Py_ssize_t word, list siblings)
    cpdef lower(self, Py_ssize_t word, Py_ssize_t host)

    @cython.locals(arc=Arc, row=tuple)
    cpdef list output(self, tags)


@cython.final
cdef class Tree:
    cdef readonly list arcs  # by word
    cdef readonly dict dependents  # each head's arcs, the latest first; empty if the parser lowers no label
    cdef readonly list movable  # from left to right, each word that might be lowered and the siblings it may go to

    cdef index(self, Arc arc, bint by_head)

    @cython.locals(arc=Arc, other=Arc)
    cdef find_movable(self, hosts)

    @cython.locals(arc=Arc)
    cpdef Arc outermost(self, Py_ssize_t head, bint on_left)
