"""Keeps the audited data out of a bundle. What is not known to be safe goes to the private folder."""
