"""The search graph that a task defines, and walks over it."""

from l2s.graph.graph import Graph, Node, Path, Policy, learned, reference
from l2s.graph.lattice import Lattice

__all__ = ["Graph", "Lattice", "Node", "Path", "Policy", "learned", "reference"]
