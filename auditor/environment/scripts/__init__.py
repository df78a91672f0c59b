"""Programs that run in the sandbox, on the audited repository's Python (3.8+) and its standard library."""
