"""A server as data: its TOML file, its process, its MCP session and its reply format."""
