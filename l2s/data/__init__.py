"""The items that a model is given, held in memory or streamed."""
