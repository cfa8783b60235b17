"""`lineage mcp`: the questions as tools for a language model."""

from contextlib import suppress

from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.serve import require_server


def command(store: StoreOption = None) -> None:
    """Offer the read-only questions as MCP tools, on standard input and output."""
    require_server("The MCP server")
    from lineage_assets.server.graphs import HeldGraphs
    from lineage_assets.server.mcp import serve_stdio
    from lineage_assets.store.database import open_store

    with open_store(store) as opened, suppress(KeyboardInterrupt):
        serve_stdio(HeldGraphs(opened))
