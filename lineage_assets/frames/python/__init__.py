"""Follows Python code without running it. What lies outside the files is left to a `World`."""
