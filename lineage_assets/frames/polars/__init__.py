"""Polars, eager and lazy."""
