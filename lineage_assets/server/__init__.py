"""The REST API, the MCP server and chat. It serves the explorer."""
