"""Cells, and how to build their environments."""
