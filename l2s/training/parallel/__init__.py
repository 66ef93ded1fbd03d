"""Training and predicting on workers."""
