"""Starts the command. Python's own status for a crash is 1, which would read as FAIL."""

import contextlib
import sys
import traceback


def main() -> None:
    try:
        from auditor import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:  # A broken installation, or a fault while another was being reported.
        with contextlib.suppress(Exception):
            traceback.print_exc()
        sys.exit(2)


if __name__ == "__main__":
    main()
