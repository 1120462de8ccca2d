"""Reads and writes the folders that misstep keeps."""
