"""Keeps the graph current, with or without Dagster: what is due, the snapshot, and who must be told."""
