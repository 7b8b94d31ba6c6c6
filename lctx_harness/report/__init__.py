"""Records as text and pages. Reporting never measures."""
