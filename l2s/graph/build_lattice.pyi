from l2s.graph.lattice import Lattice
from l2s.graph.records import Records

def build_lattice(
    graph: Records, oracles: bool = False, losses: bool = False, is_run_again: bool = False
) -> Lattice: ...
