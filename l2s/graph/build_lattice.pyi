from l2s.graph.graph import Graph
from l2s.graph.lattice import Lattice

def build_lattice(graph: Graph, oracles: bool = False, losses: bool = False) -> Lattice: ...
