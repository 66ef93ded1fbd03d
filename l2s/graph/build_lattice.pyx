"""From an item's own graph to its lattice."""

from cpython.mem cimport PyMem_Free
from cpython.object cimport PyObject
from libc.math cimport INFINITY

from l2s._util.memory cimport grown, resized, zeros
from l2s.graph.call cimport Call
from l2s.graph.lattice cimport Lattice, Site
from l2s.graph.layers cimport Layer, Layers, States, Step
from l2s.graph.records cimport END, Records
from l2s.graph.teacher cimport Teacher, is_least

import numpy as np

from l2s._util import limits
from l2s.errors import TaskError
from l2s.graph.audit import check_inferences
from l2s.graph.explorer import explore, too_large

cdef Py_ssize_t MOST_EDGES = limits.LATTICE_EDGES


def build_lattice(Records graph not None, bint oracles=False, bint losses=False, bint is_run_again=False):
    """With `losses`, the good edges are those on a path of least loss. With `oracles`, they are the `Teacher`'s.

    If the function `is_run_again`, for an output, that run checks a promise of order 0 as well as any other would.
    """
    explore(graph, oracles, losses)
    if not (losses or (is_run_again and graph.is_chain)):
        check_inferences(graph)
    cdef Lattice lattice = Lattice.__new__(Lattice)
    cdef list nodes = lay_out(lattice, graph)
    if losses:
        judge_by_losses(lattice, graph, nodes)
    elif oracles:
        judge(lattice, graph, nodes, Teacher(graph, True))
    return lattice


cdef list lay_out(Lattice lattice, Records graph):
    """Fill in the steps and sites. Return each site's node.

    Sites are numbered as they are first reached, so that steps which look alike get one layer.
    """
    if graph.program.layers is None:
        graph.program.layers = Layers(graph.program.history)
    cdef Layers layers = <Layers>graph.program.layers
    cdef States states = layers.start
    cdef Layer layer
    cdef Call call
    cdef list nodes = [] if graph.target(0, 0) == END else [graph.target(0, 0)]
    cdef dict tables = {}
    cdef Py_ssize_t node, site, option, target, start = 0, end, n_options = 0, first, room = 0, step_room = 0
    cdef Step step = Step(NULL, 0, 0, 0, 0)
    cdef bint is_new
    cdef int* targets = NULL  # of one step's options
    cdef int* places = <int*>zeros(graph.n_nodes * sizeof(int))  # by node: 1 + its site
    cdef PyObject** calls = NULL
    lattice.classifiers, lattice.owners = list(graph.program.classifiers), []
    lattice.n_context, lattice.size = graph.program.history + 1, 500
    try:
        calls = <PyObject**>resized(NULL, graph.n_nodes * sizeof(PyObject*))
        lattice.sites = <Site*>resized(NULL, graph.n_nodes * sizeof(Site))
        while start < len(nodes):
            end, first = len(nodes), n_options
            for site in range(start, end):
                call = <Call>graph.nodes[<Py_ssize_t>nodes[site]].call
                if call.is_greedy:
                    raise TaskError(f"item {graph.item}, step {call.step}: only a beam can obey `greedy`")
                calls[site] = <PyObject*>call
                add_site(lattice, site, call, <Call>calls[site - 1] if site else None, n_options)
                targets = <int*>grown(targets, &room, n_options - first + call.size, sizeof(int))
                node = nodes[site]
                for option in range(call.size):
                    target = graph.target(node, option)
                    if target != END and not places[target]:
                        nodes.append(target)
                        places[target] = len(nodes)
                    targets[n_options - first + option] = -1 if target == END else places[target] - 1 - end
                n_options += call.size
            layer = layers.get(states, calls + start, targets, len(nodes) - end, &is_new)
            if layer is None or step.edge + layer.n_edges > MOST_EDGES:
                raise too_large(graph)
            if layer not in tables:
                tables[layer] = lattice.table_size
                lattice.table_size += layer.n_edges
                lattice.owners.append(layer)
                lattice.size += is_new * (500 + 4 * layer.n_edges + 100 * layer.edges.states)
            lattice.stages = <Step*>grown(lattice.stages, &step_room, lattice.steps + 1, sizeof(Step))
            lattice.stages[lattice.steps] = Step(<PyObject*>layer, start, step.state, step.edge, tables[layer])
            step.state, step.edge = step.state + layer.edges.states, step.edge + layer.n_edges
            lattice.steps, lattice.largest = lattice.steps + 1, max(lattice.largest, layer.n_edges)
            start, states = end, layer.following
    finally:
        PyMem_Free(targets)
        PyMem_Free(places)
        PyMem_Free(calls)
    lattice.stages = <Step*>resized(lattice.stages, (lattice.steps + 1) * sizeof(Step))
    lattice.stages[lattice.steps] = Step(NULL, len(nodes), step.state, step.edge, 0)
    lattice.n_options = n_options
    lattice.size += len(nodes) * (sizeof(Site) + 16) + lattice.steps * sizeof(Step) + 12 * n_options
    return nodes


cdef int add_site(Lattice lattice, Py_ssize_t site, Call call, Call last, Py_ssize_t first) except -1:
    features = call.action(0) if call.size == 1 else call.candidates if call.options is None else call.example
    # Nodes of one step mostly have equal features, of which one copy will do.
    if last is not None and call.size > 1 and last.size > 1 and call.digest == last.digest:
        features = <object>lattice.sites[site - 1].features
    else:
        lattice.owners.append(features)
        lattice.size += call.footprint()
    if last is None or call.options is not last.options:
        lattice.owners.append(call.options)
    lattice.sites[site] = Site(
        <PyObject*>call.options, <PyObject*>features, call.classifier.number, first, call.size, call.importance
    )
    lattice.widest, lattice.has_oracle = max(lattice.widest, call.size), lattice.has_oracle or call.oracle >= 0
    return 0


cdef int judge(Lattice lattice, Records graph, list nodes, Teacher teacher) except -1:
    cdef double[::1] regrets = np.empty(lattice.n_options + 1)
    cdef Py_ssize_t site
    for site in range(len(nodes)):
        teacher.regrets(<Call>graph.nodes[<Py_ssize_t>nodes[site]].call, &regrets[lattice.sites[site].first])
    return keep_regrets(lattice, &regrets[0])


cdef int judge_by_losses(Lattice lattice, Records graph, list nodes) except -1:
    cdef double[::1] regrets = np.empty(lattice.n_options + 1), least = np.empty(graph.n_nodes)
    cdef Py_ssize_t site, node, option, first, target
    lattice.own_losses = <double*>resized(NULL, lattice.n_options * sizeof(double) + 1)
    for site in range(len(nodes) - 1, -1, -1):
        node, first = nodes[site], lattice.sites[site].first
        least[node] = INFINITY
        for option in range(lattice.sites[site].size):
            target, lattice.own_losses[first + option] = graph.target(node, option), graph.edge_of(node, option).loss
            regrets[first + option] = lattice.own_losses[first + option] + (0 if target == END else least[target])
            least[node] = min(least[node], regrets[first + option])
        for option in range(first, first + lattice.sites[site].size):
            regrets[option] = 0 if is_least(regrets[option], least[node]) else regrets[option] - least[node]
    return keep_regrets(lattice, &regrets[0])


cdef int keep_regrets(Lattice lattice, const double* regrets) except -1:
    cdef Py_ssize_t i
    lattice.regrets = <float*>resized(NULL, lattice.n_options * sizeof(float) + 1)
    for i in range(lattice.n_options):
        lattice.regrets[i] = max(regrets[i], 1e-37) if regrets[i] > 0 else regrets[i]
        lattice.has_mistakes |= regrets[i] != 0
        if regrets[i] > 0 and not 0 < lattice.least_regret < regrets[i]:
            lattice.least_regret = lattice.regrets[i]
    return 0
