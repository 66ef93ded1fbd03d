"""A quick test of whether features that have been hashed once are still the same."""
