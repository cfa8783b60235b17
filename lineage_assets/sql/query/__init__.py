"""Resolves one parsed query to a relation, in one pass over the raw tree."""
