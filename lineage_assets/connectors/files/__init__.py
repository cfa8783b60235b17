"""Data files as source datasets, from their headers alone."""
