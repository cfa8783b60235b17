"""The questions that can be asked of a graph. Pure: no I/O, and nothing here knows of the store."""
