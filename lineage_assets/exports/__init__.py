"""A graph or a run in, a format out."""
