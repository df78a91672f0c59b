"""Many audits on Dask."""
