"""The segmenter: sentences and tokens from characters."""
