"""The tree: its ignore rules, its text, and watching it for changes."""
