"""Two sides measured against each other until a verdict stands, and how often it is wrong."""
