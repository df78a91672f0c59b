"""Reads the repository's source code. Nothing here imports or runs it."""
