"""Categories that the user brings."""
