"""Mapping contracts: what people have agreed that each column is made from."""
