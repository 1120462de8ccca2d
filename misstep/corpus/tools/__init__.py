"""Evaluation tools' logs in, one row for each verdict out."""
