"""Query logs as exported files."""
