"""Reads what a repository declares about its environment. One file a format; none of them is run."""
