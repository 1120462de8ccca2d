"""The classifier, and the labels that people set."""
