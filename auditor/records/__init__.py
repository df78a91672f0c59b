"""The types that the parts exchange and that the bundle stores. No I/O."""
