def verify_fix() -> None:
    return
