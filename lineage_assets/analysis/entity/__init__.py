"""Lineage of rows: the records behind one key, and every place that they reach."""
