"""An example code location: an online plant nursery on DuckDB. It uses only the public names."""
