"""The user's actions, and the indices that stand for them."""

cimport cython
from cpython.mem cimport PyMem_Free

from l2s._util.csrc cimport fold, to_key
from l2s.features.hashing cimport COLUMN, HISTORY, text_key
from l2s.learners.interface cimport every_option
from l2s._util.memory cimport resized

import sys
from numbers import Integral

import numpy as np

from l2s._util import limits
from l2s.errors import L2SError

cpdef object plain(action):
    """An action as a built-in str, int or bool, or a tuple of these."""
    if isinstance(action, str):
        return str.__str__(action)
    if isinstance(action, bool) or isinstance(action, np.bool_):
        return bool(action)
    if isinstance(action, int) or isinstance(action, Integral):
        return int(action)
    if isinstance(action, tuple):
        return tuple(map(plain, action))
    raise L2SError(
        f"{action!r:.60} cannot be an action; actions are strings, integers, booleans and tuples of these"
    )


cdef object identity(action):
    """A dict key under which `True` and `1` differ."""
    if type(action) is str or type(action) is int:
        return action
    if type(action) is bool:
        return (bool, action)
    if type(action) is tuple:
        for part in <tuple>action:
            if type(part) is not str and type(part) is not int:
                return tuple([identity(part) for part in plain(action)])
        return action
    return identity(plain(action))


cpdef list in_order(actions):
    """A collection of actions as a list, in an order that is the same in every process."""
    if isinstance(actions, (set, frozenset)):
        return sorted([plain(action) for action in actions], key=repr)
    if isinstance(actions, (str, bytes)) or not hasattr(actions, "__iter__"):
        raise L2SError(f"expected a list of actions, not {actions!r:.60}")
    return list(actions)


cdef inline Py_ssize_t place_of(value) noexcept:
    return (fold(0, <size_t><void*>value) >> 32) % RECENT


cdef uint64_t code_of(action) except 0:
    return text_key(ascii(action))


cdef Options new_options(list indices):
    """The options for some action indices, given in any order and perhaps twice."""
    cdef Options options = Options.__new__(Options)
    options.indices = <int*>resized(NULL, (len(indices) + 1) * sizeof(int))
    indices.sort()
    cdef int index
    for index in indices:
        if options.size == 0 or options.indices[options.size - 1] != index:
            options.indices[options.size] = index
            options.size += 1
            options.digest = fold(options.digest + COLUMN, index)
    options.digest = to_key(options.digest)
    return options


@cython.final
cdef class Actions:
    """One learner's action set. It only grows, so an index keeps its meaning."""

    def __cinit__(self, values=(), bint declared=False):
        self.values, self.indices, self.recent = [], {}, [None] * (2 * RECENT)
        self.recent_actions = [object()] * RECENT
        for value in in_order(values):
            self.index(value, True)
        self.declared = declared

    def __dealloc__(self):
        PyMem_Free(self.codes)

    def __iter__(self):
        return iter(self.values)

    cdef Py_ssize_t index(self, action, bint grow) except -2:
        """The action's index. A new action is added if `grow` and the set is open; else it gets -1."""
        cdef Py_ssize_t place = place_of(action)
        if <object>self.recent_actions[place] is action:
            return self.recent_indices[place]
        key = identity(action)
        found = self.indices.get(key)
        if found is not None:
            self.recent_actions[place], self.recent_indices[place] = action, found
            return found
        if self.declared or not grow:
            return -1
        action = sys.intern(plain(action)) if isinstance(action, str) else plain(action)  # quick to compare
        cdef uint64_t code = code_of(action)
        cdef Py_ssize_t index = len(self.values)
        if index >= limits.ACTIONS:
            raise L2SError(
                f"{action!r:.60} would be one action more than the limit of {limits.ACTIONS:,}; "
                "are the labels read from the right place?"
            )
        self.codes = <uint64_t*>resized(self.codes, (index + 1) * sizeof(uint64_t))
        self.codes[index] = code
        self.values.append(action)
        self.indices[key], self.everything = index, None
        return index

    cdef Options all(self):
        cdef Options options
        if self.everything is None:
            options = every_option(len(self.values))
            options.digest = UNCONSTRAINED  # the same after the set has grown
            self.everything = options
        return self.everything

    cdef Options options(self, allowed, bint grow):
        """The known actions among `allowed`: perhaps none."""
        cdef Py_ssize_t index, place = 2 * place_of(allowed)
        if self.recent[place] is allowed:
            return <Options>self.recent[place + 1]
        cdef bint lasting = type(allowed) in (tuple, frozenset, range)
        cdef list indices = []
        for action in <list>allowed if type(allowed) is list else in_order(allowed):
            index = self.index(action, grow)
            if index >= 0:
                indices.append(index)
            elif self.declared:
                raise L2SError(f"`allowed` holds {action!r:.60}, which is not among the task's `actions`")
            else:
                lasting = False
        cdef Options options = new_options(indices)
        if lasting:
            self.recent[place], self.recent[place + 1] = allowed, options
        return options


def history_key(action):
    """The key of the feature that says that this was the last action."""
    return to_key(fold(HISTORY, code_of(plain(action))))
