"""Lays an answer out once, as blocks, and writes it as text, Markdown, CSV or JSON."""
