"""A history that lasts in CI: the workflow, where it installs from, and the branch of results."""
