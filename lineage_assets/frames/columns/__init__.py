"""What Polars and PySpark share: column expressions that mean nothing until a frame resolves them."""
