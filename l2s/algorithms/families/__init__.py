"""The bases that several algorithms share."""
