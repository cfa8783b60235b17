import dagster as dg

# Only one process can write to a DuckDB file.
defs = dg.Definitions(executor=dg.in_process_executor)
