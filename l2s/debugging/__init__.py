"""Checking a task, and looking inside a prediction."""
