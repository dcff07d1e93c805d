"""What runs showed, and the decisions made from it. Nothing here starts a process."""
