"""Patterns in ripgrep's syntax: parsed here, and matched by RE2 in linear time."""
