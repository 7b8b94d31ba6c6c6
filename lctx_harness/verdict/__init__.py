"""Records to a pass, a regression or no answer."""
