"""The passes over a lattice's steps."""
