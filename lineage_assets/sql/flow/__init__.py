"""How values and rows depend on source columns, whatever language said so."""
