"""Works out what a Python file declares from its syntax tree. Nothing in it is imported or run."""
