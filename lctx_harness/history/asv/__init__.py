"""The only code that knows asv's insides: its plugin points, its API, its files and its pages."""
