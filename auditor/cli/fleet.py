def fleet() -> None:
    """Audit many repositories on a Dask cluster."""
