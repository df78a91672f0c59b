"""Runs jobs in the development shell that the repository's Nix files describe."""
