"""Fails when the tools do not work beside the environment's packages. Usage: try_tools.py TOOL..."""

import importlib
import importlib.util
import subprocess
import sys
import tempfile

_NO_TESTS = 5
# Notebooks meet the tools through plots. A matplotlib that fails by itself is not their doing.
_CELL = """
try:
    import matplotlib.pyplot as plt
except Exception:
    plt = None
if plt:
    plt.figure(figsize=(1, 1))  # Without the magic, matplotlib hooks itself into IPython.
    get_ipython().run_line_magic("matplotlib", "inline")
    get_ipython().display_formatter.format(plt.figure(figsize=(1, 1)))
"""


def main(*tools: str) -> None:
    if "pytest" in tools and importlib.util.find_spec("pytest"):
        with tempfile.TemporaryDirectory() as empty:
            status = subprocess.call([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=empty)
        if status not in (0, _NO_TESTS):
            sys.exit("error: pytest does not start")
    if "nbclient" in tools and importlib.util.find_spec("nbclient"):
        v4, nbclient = importlib.import_module("nbformat.v4"), importlib.import_module("nbclient")
        notebook = v4.new_notebook(cells=[v4.new_code_cell(_CELL)])
        nbclient.NotebookClient(notebook, timeout=None, startup_timeout=200, kernel_name="python3").execute()


if __name__ == "__main__":
    main(*sys.argv[1:])
