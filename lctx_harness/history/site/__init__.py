"""The site's pages. They show what history/changes.py decided, and judge nothing themselves."""
