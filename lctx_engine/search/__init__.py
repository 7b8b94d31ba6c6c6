"""The index and the scan."""
