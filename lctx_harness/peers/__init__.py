"""The engine's race against other search tools."""
