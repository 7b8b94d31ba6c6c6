"""The pages that the site adds to asv's own."""
