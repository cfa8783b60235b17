"""pandas and NumPy."""
