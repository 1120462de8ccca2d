"""The public functions, one to a file, each with the type that it returns."""
