"""Tells people of a breaking change, by webhook or by e-mail."""
