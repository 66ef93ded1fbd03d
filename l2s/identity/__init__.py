"""Telling whether a task, or its data, are still those that a model or a checkpoint was made with."""
