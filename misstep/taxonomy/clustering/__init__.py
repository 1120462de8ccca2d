"""Which rows describe the same kind of mistake."""
