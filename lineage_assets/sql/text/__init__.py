"""SQL as text and tokens: all that has to happen before sqlglot can parse one statement."""
