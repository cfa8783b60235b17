"""Dataframe code in, lineage out."""
