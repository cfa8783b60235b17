"""One module or folder for each outside system. They do not import each other."""
