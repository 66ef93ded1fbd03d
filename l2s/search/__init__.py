"""The object that a task talks to."""
