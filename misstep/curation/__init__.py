"""Changes to a stored taxonomy: edits, spot checks, new categories, undo and review."""
