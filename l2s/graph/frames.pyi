"""Whether the running function is in a `with` or `try` block."""
