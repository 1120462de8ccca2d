"""Creates and changes a taxonomy's folder: its first version, batches, edits, undo and review."""
