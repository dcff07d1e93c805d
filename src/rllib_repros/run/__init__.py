"""Plan tasks, run them in lanes, and judge what the probe saw."""
