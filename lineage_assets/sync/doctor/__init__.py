"""`lineage doctor`: checks that change nothing, and say how to mend what they find."""
