"""The product of one step of the function's own graph with the histories that can come to it.

The step's own nodes are its sites. Most steps look alike, so a layer is made once and shared by steps and items.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.string cimport memcpy

from l2s._util.csrc cimport fold, to_key
from l2s._util.memory cimport resized, zeros
from l2s.graph.call cimport Call
from l2s.graph.record cimport Record
from l2s.search.history cimport assign, keys_of

from l2s._util import limits

cdef Py_ssize_t WIDEST = limits.LATTICE_WIDTH, MOST_EDGES = limits.LATTICE_EDGES
cdef Py_ssize_t KEPT_EDGES = 1_000_000


@cython.final
cdef class States:
    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.size):
            PyMem_Free(self.histories[i].keys)
        PyMem_Free(self.histories)
        PyMem_Free(self.first)


@cython.final
cdef class Layer:
    def __dealloc__(self):
        PyMem_Free(self.first_state)
        PyMem_Free(<int*>self.edges.targets)
        PyMem_Free(self.contexts)


@cython.final
cdef class Layers:
    """Those of one program."""

    def __cinit__(self, int history):
        cdef Record blank = Record.__new__(Record)
        blank.history.length = history
        self.places, self.known, self.start = IntMap(), [], by_site([[blank]])

    cdef Layer get(self, States states, PyObject** calls, const int* targets, Py_ssize_t n_targets, bint* is_new):
        """The layer of a step, or None if it would be too large.

        `calls` are its sites', and `targets` has the site that each of their options leads to, or -1 for the end.
        """
        cdef uint64_t digest = states.digest
        cdef Py_ssize_t site, option, edge = 0
        cdef Call call
        for site in range(states.n_sites):
            call = <Call>calls[site]
            digest = fold(fold(digest, call.classifier.number), 0 if call.options is None else call.options.digest)
            digest = fold(fold(digest, call.size), call.code(0))
            for option in range(call.size):
                digest = digest * 0x9e3779b97f4a7c15ULL + targets[edge + option]
            edge += call.size
        cdef Py_ssize_t place = self.places.get(to_key(digest))
        is_new[0] = place < 0
        if place >= 0:
            return <Layer>self.known[place]
        cdef Layer layer = product(states, calls, targets, n_targets)
        if layer is not None:
            if self.n_edges > KEPT_EDGES:
                self.places, self.known, self.n_edges = IntMap(), [], 0
            self.known.append(layer)
            self.places.put(to_key(digest), len(self.known) - 1)
            self.n_edges += layer.n_edges + 20 * (layer.edges.states + 5)
        return layer


cdef Layer product(States states, PyObject** calls, const int* targets, Py_ssize_t n_targets):
    cdef Layer layer = Layer.__new__(Layer)
    cdef Py_ssize_t site, state, option, place, own = 0, edge = 0, count = 0, n_context = states.histories[0].length + 1
    for site in range(states.n_sites):
        layer.n_edges += (states.first[site + 1] - states.first[site]) * (<Call>calls[site]).size
    if layer.n_edges > MOST_EDGES:
        return None
    layer.n_sites = states.n_sites
    layer.first_state = <int*>resized(NULL, (states.n_sites + 2 * states.size + 2) * sizeof(int))
    memcpy(layer.first_state, states.first, (states.n_sites + 1) * sizeof(int))
    cdef int* first = layer.first_state + states.n_sites + 1
    cdef int* runs = first + states.size + 1
    cdef int* leads = <int*>resized(NULL, layer.n_edges * sizeof(int))
    layer.edges = l2s_layer(states.size, first, leads, runs)
    layer.contexts = <uint64_t*>resized(NULL, states.size * n_context * sizeof(uint64_t))

    # At first an edge leads to a place among its target's states, since it is not known how many the others have.
    cdef list arrivals = [[] for _ in range(n_targets)]
    cdef IntMap places = IntMap()
    cdef Record node = Record.__new__(Record)
    cdef uint64_t key
    for site in range(states.n_sites):
        node.call = <Call>calls[site]
        for state in range(states.first[site], states.first[site + 1]):
            PyErr_CheckSignals()
            first[state] = edge
            assign(&node.history, &states.histories[state])
            keys = keys_of(&node.history, node.call.classifier.number)
            memcpy(layer.contexts + state * n_context, keys, n_context * sizeof(uint64_t))
            for option in range(node.call.size):
                leads[edge] = -1
                if targets[own + option] >= 0:
                    assign(&node.history, &states.histories[state])
                    node.take(option)
                    key = to_key(fold(node.history.digest, targets[own + option] + 1))
                    place = places.get(key)
                    if place < 0:
                        place, count = len(arrivals[targets[own + option]]), count + 1
                        if count > WIDEST:
                            return None
                        places.put(key, place)
                        arrivals[targets[own + option]].append(node.copy())
                    leads[edge] = place
                edge += 1
        own += node.call.size
    first[states.size], layer.following, own = edge, by_site(arrivals), 0
    for site in range(states.n_sites):
        for state in range(states.first[site], states.first[site + 1]):
            for option in range(first[state + 1] - first[state]):
                edge = first[state] + option
                leads[edge] += layer.following.first[targets[own + option]] if leads[edge] >= 0 else 0
                if option == 0 or runs[state] + option != leads[edge]:
                    runs[state] = -1 if option else leads[edge]
        own += (<Call>calls[site]).size
    return layer


cdef States by_site(list arrivals):
    """The states with the histories of some records, which are given as a list for each site."""
    cdef States states = States.__new__(States)
    states.histories = <History*>zeros(sum(map(len, arrivals)) * sizeof(History))
    states.first, states.n_sites = <int*>zeros((len(arrivals) + 1) * sizeof(int)), len(arrivals)
    cdef Py_ssize_t site
    cdef Record node
    for site in range(states.n_sites):
        for node in arrivals[site]:
            states.size += 1
            assign(&states.histories[states.size - 1], &node.history)
            states.digest = fold(fold(states.digest + 1, site), node.history.digest)
        states.first[site + 1] = states.size
    return states
