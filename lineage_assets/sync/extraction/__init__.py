"""Claude reads what the parsers could not. `run.py` is the way in."""
