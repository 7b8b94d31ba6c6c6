"""What code defines, and where each definition starts and ends."""
