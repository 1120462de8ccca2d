"""Bytes in, tables out."""
