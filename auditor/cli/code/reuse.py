def reuse() -> None:
    return
