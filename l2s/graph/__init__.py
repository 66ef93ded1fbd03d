"""The search graph that a task defines, and walks over it."""
