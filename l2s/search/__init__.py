"""The driver: the `Search` that a task talks to, the graph that its runs reveal, and walks over it."""
