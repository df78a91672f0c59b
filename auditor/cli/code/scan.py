def scan() -> None:
    return
