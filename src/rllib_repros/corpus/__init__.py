"""What a repro file says. Files are read as text, and never imported."""
