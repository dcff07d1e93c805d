"""Answer a user's error or upgrade from the repros and their measurements."""
