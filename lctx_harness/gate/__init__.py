"""Two sides measured against each other until a verdict stands."""
