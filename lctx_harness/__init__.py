"""The yardstick: measures MCP code-search servers and judges the records."""
