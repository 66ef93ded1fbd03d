"""The search graph that a task defines, and walks over it."""

from l2s.graph.graph import Graph, Node, Path, Policy, learned, reference
from l2s.graph.lattice import Lattice
from l2s.graph.outputs import Outputs
from l2s.graph.sparse_lattice import SparseLattice

__all__ = ["Graph", "Lattice", "Node", "Outputs", "Path", "Policy", "SparseLattice", "learned", "reference"]
