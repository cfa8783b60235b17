"""Reads back the JSON that `lineage export` and `lineage sql` write."""
