"""The kinds of output that tasks share: entity spans and dependency trees."""
