def export() -> None:
    """Verify a bundle and write it in another format."""
