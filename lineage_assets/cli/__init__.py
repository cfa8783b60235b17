"""The `lineage` command: thin callers of the packages below."""
