"""Readers for the logs of promptfoo, Inspect and DeepEval."""
