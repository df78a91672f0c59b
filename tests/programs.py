"""Finds the outside programs that some tests run."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it a test skips, except in CI, which must install it."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path
