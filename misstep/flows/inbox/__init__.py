"""The folder that `serve` watches for new batches."""
