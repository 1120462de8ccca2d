"""Clustering, naming and the classifier."""
