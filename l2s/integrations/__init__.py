"""l2s inside other libraries. Each module needs an extra, and is imported only on use."""
