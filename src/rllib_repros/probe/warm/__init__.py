"""The shortcuts of a warm lane. They rest on Ray's private parts, and a spawned lane uses none."""
