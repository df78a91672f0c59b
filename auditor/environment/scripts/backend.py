"""Builds a wheel of the current folder through its PEP 517 back end.

Usage: backend.py OUT wheel|editable BACKEND KNOWN [BACKEND_PATH...]. When the back end asks for
requirements beyond the JSON list KNOWN, they are written to OUT/requires.txt and nothing is built.
"""

import importlib
import json
import os
import sys


def main(out: str, kind: str, backend_name: str, known: str, *backend_path: str) -> None:
    sys.path[:0] = [os.path.abspath(folder) for folder in backend_path]
    module, _, attributes = backend_name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    if not hasattr(backend, "build_" + kind):
        kind = "wheel"
    ask = getattr(backend, "get_requires_for_build_" + kind, list)
    wanted = [requirement for requirement in ask() if requirement not in json.loads(known)]
    if wanted:
        with open(os.path.join(out, "requires.txt"), "w") as file:
            file.write("\n".join(wanted))
    else:
        getattr(backend, "build_" + kind)(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
