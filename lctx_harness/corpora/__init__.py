"""Corpora: synthetic trees, a git revision, a folder or a pinned registry archive."""
