"""Start a new repro, and check one."""
