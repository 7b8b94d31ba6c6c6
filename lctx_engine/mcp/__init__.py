"""The MCP server: its loop, its tool schemas and the wording of its replies."""
