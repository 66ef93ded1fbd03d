from l2s.search.graph import Graph
from l2s.search.lattice import Lattice

def explore(graph: Graph, oracles: bool = False, losses: bool = False) -> Lattice: ...
