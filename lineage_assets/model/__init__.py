"""Frozen values and naming rules. Imports nothing else of ours and does no I/O."""
