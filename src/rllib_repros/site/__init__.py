"""The static site, and the generated pages of the docs."""
