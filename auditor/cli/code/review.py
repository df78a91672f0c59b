def review() -> None:
    return
