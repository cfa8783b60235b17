"""Scripts and stored procedures: their blocks, variables, cursors, calls and dynamic SQL."""
