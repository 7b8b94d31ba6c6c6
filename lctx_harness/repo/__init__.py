"""A git repository: its revisions, its phases, and building a revision."""
